// How particles are spread over packs. A share is made of runs of neighbours in the stacks, so each stack
// goes to one worker, or two, and stays there for as long as that pays.
#pragma once

#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::cryoem {

// One core takes about so long for each pixel of an image.
inline constexpr double reading_seconds = 2e-8;
inline constexpr double summing_seconds = 1.5e-8;  // This is for each element of the symmetry.
inline constexpr double searching_seconds = 2e-7;

// However few its images, a pack takes so long for each voxel to clear its sums, and to transform a map.
inline constexpr double clearing_seconds = 5e-8;
inline constexpr double transforming_seconds = 1e-7;

// Gives the cost of a round in which each pack returns `result_bytes`, however few its particles.
tg::Cost cost_of_images(const Box& box, std::size_t particles, double seconds_a_pixel,
                        std::uint64_t result_bytes);

struct Sharing {
  tg::Cost cost;
  std::vector<std::string> inputs;  // Each pack reads these whole, beside its images.
  int blocks = 1;                   // The packs take only every so many particles,
  int block = 0;                    // beginning with this one.
};

struct Share {
  Dataset dataset;                  // It has only the share's particles.
  std::vector<FileExtent> extents;  // Only the plan needs these.

  auto fields() { return std::tie(dataset); }
};

Share share_of(const Dataset& dataset, const Sharing& sharing, const tg::Lot& lot);

// Makes a round with a stage for each share, which is that stage's first field.
template <typename Stage>
auto map_shares(tg::Plan& plan, const Dataset& dataset, const Sharing& sharing, const auto&... other_fields) {
  return plan.map(plan.deal(std::ssize(dataset.particles), sharing.cost), [&](const tg::Lot& lot) {
    return Stage{share_of(dataset, sharing, lot), other_fields...};
  });
}

// A pack's particles with their new poses.
struct Posed {
  std::vector<Particle> particles;

  // Rounding may send a particle to another of two poses that fit equally well, so most must agree, not all.
  static bool agree(const Posed& one, const Posed& other);
};

// Puts the packs' poses in place of the dataset's.
void adopt_poses(const tg::Plan& plan, const std::vector<tg::Shared<Posed>>& shares, Dataset& dataset);

// Writes these particles' rows of the file that the option "particles" names.
void publish_particles(tg::Plan& plan, const std::string& name, const Dataset& dataset,
                       const PoseColumns& columns);

}  // namespace traygrid::cryoem
