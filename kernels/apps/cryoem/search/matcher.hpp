// The exhaustive search: every image against every reference, at every shift and in-plane angle of a grid.
//
// Spectra are sampled on rings, which a Correlator compares.
#pragma once

#include <deque>

#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/search/correlator.hpp"

namespace traygrid::cryoem {

// Numbered in their order.
std::vector<Pose> poses_of(const std::vector<Rotation>& views);

class Matcher {
 public:
  // The references are `model` in these `views`.
  Matcher(Engine& engine, const SearchGrid& grid, const Spectra& model, std::vector<Pose> views,
          const Noise& noise, Precision precision);

  // For each image, its pose against each of its `best` best references, or against all if there are fewer.
  // Shifts start from its present origin. Returns [image][rank]. Scores compare only within an image.
  std::vector<Pose> match(std::span<const Particle> chunk, const Array& pixels, int best);

 private:
  struct Group {  // Of references that are matched at once.
    int first = 0;
    int count = 0;
    std::unique_ptr<Array> resident;
    std::vector<float> on_host;  // Instead, where the device has no more room.
  };

  void add_group(const Spectra& model, int first, int count, const Shells& weights);
  const Array& on_device(const Group& group);
  void match_batch(std::span<const Particle> batch, int first_image, std::span<Pose> rankings, int searcher);
  const Array& sample_rings(std::span<const Particle> batch, int first_image, int searcher);
  std::vector<float> norms_of(const Ctf& ctf) const;
  Pose pose_at(const Peak& peak, int reference, const Pose& start) const;

  Engine& engine_;
  SearchGrid grid_;
  std::vector<Pose> views_;
  Noise noise_;
  std::vector<Rotation> turns_;  // By the angle's part of a peak's place.
  Transforms transforms_;
  Spectra images_;
  Points points_;
  std::unique_ptr<Correlator> correlator_;
  std::deque<RingSeries> series_;  // By thread, since FFTW makes its plans one at a time.
  std::vector<Group> groups_;
  std::size_t reference_floats_ = 0;
  std::unique_ptr<Array> visitor_;               // The group from the host that is at work.
  std::vector<float> powers_;                    // [ring][reference], weighted.
  std::vector<std::unique_ptr<Array>> samples_;  // By searcher.
};

}  // namespace traygrid::cryoem
