// What `align` matches images against: a stack of images, a STAR file that lists some, or the views of a map.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/search/matcher.hpp"
#include "kernels/apps/cryoem/workshop.hpp"

namespace traygrid::cryoem {

class References {
 public:
  // Reads headers alone. Throws bad_input if the references or the options do not suit the images' box.
  References(const Params& params, const Files& inputs, const Box& box);

  const SearchGrid& grid() const { return grid_; }
  const std::vector<Pose>& views() const { return views_; }
  const std::vector<std::string>& files() const { return files_; }
  bool is_map() const { return !images_; }
  std::uint64_t memory_bytes() const;

  // Reads the pixels, and says what `model` corrects. Throws bad_input if a map does not suit the symmetry.
  std::vector<std::string> inspect(const Params& params, const Preparation& preparation) const;
  // `preparation` is that of the particles.
  Spectra model(Engine& engine, const Preparation& preparation) const;

  // A pose against `model` as the user should have it: after the angles of the reference's own row.
  Pose in_users_frame(Pose pose) const;
  // The part of it that lies in the reference's plane.
  Pose in_plane(Pose pose) const;

 private:
  std::vector<float> read() const;

  const Files& inputs_;
  Box box_;
  std::vector<std::string> files_;
  std::optional<double> given_pixel_;
  ReferenceFit fit_;
  std::optional<Dataset> images_;  // In the order of their rows.
  std::vector<Pose> views_;
  SearchGrid grid_;
};

}  // namespace traygrid::cryoem
