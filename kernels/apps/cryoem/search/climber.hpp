// The local search: moves poses uphill, to fractions of a pixel and of a degree.
//
// The score is the weighted correlation of an image with its slice, whatever their scales. Each step measures
// it a small turn to either side on each axis, and moves to the tops of the parabolas through those. The
// shift follows by Newton's method. Steps begin at low resolution, where hills are wide, and end at the
// highest.
#pragma once

#include <functional>

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/apps/cryoem/shots.hpp"

namespace traygrid::cryoem {

class Climber {
 public:
  // It uses the frequencies below `radius`. Against a model of images, poses turn only in their plane.
  Climber(Engine& engine, const Spectra& model, const Shells& weights, int radius);

  // Each particle of the chunk takes the best pose that its `starts`, [image][start], lead to. These are good
  // to the resolution `from_radius`. `images` are the chunk's spectra, without padding.
  void climb(const Spectra& images, std::span<Particle> chunk, std::vector<Pose> starts, int from_radius);

  // The best of each particle's own pose and the 26 around it, which may lie on another hill.
  std::vector<Pose> look_around(const Spectra& images, std::span<const Particle> chunk);

 private:
  struct Level {
    int radius = 0;
    Points points;
  };

  // What one searcher takes at a time: the particles of the chunk from `first` on.
  struct Party {
    const Spectra& images;
    std::size_t first = 0;
    std::span<const Particle> particles;
  };

  void for_each_party(const Spectra& images, std::span<const Particle> chunk,
                      const std::function<void(const Party&)>& visit);
  std::vector<Pose> find_summits(const Party& party, std::span<Pose> starts, int from_radius);
  std::vector<Overlap> measure(const Party& party, std::span<const Pose> poses,
                               const std::vector<Rotation>& turns, const Level& level);
  void step(const Party& party, std::span<Pose> poses, const Level& level);

  Engine& engine_;
  const Spectra& model_;
  std::vector<Level> levels_;  // Each has twice the radius of the one before.
};

}  // namespace traygrid::cryoem
