// How particles are spread over packs. A share is a run of neighbours in the stacks, so each stack goes to
// one worker, or two, and stays there for as long as the pool is the same.
#pragma once

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::cryoem {

// One core takes about so long for each pixel of an image.
inline constexpr double summing_seconds = 3e-8;
inline constexpr double searching_seconds = 2e-7;

struct Sharing {
  double seconds_a_pixel = summing_seconds;
  std::uint64_t result_bytes = 0;   // Each pack returns so much, however few its particles.
  std::vector<std::string> inputs;  // Each pack reads these whole, beside its images.
  int blocks = 1;                   // The packs take only every so many particles,
  int block = 0;                    // beginning with this one.
};

struct Share {
  Dataset dataset;                  // It has only the share's particles.
  std::vector<FileExtent> extents;  // Only the plan needs these.

  auto fields() { return std::tie(dataset); }
};

std::vector<Share> share_out(const tg::Plan& plan, const Dataset& dataset, const Sharing& sharing);

// Makes a round with a stage for each share, which is that stage's first field.
template <typename Stage>
auto map_shares(tg::Plan& plan, const Dataset& dataset, const Sharing& sharing, const auto&... other_fields) {
  std::vector<Stage> stages;
  for (Share& share : share_out(plan, dataset, sharing))
    stages.push_back({std::move(share), other_fields...});
  return plan.map(std::move(stages)).sharded();
}

// A pack's particles with their new poses.
struct Posed {
  std::vector<Particle> particles;

  // Rounding may send a particle to another of two poses that fit equally well, so most must agree, not all.
  static bool agree(const Posed& one, const Posed& other);
};

// Puts the packs' poses in place of the dataset's.
void adopt_poses(const tg::Plan& plan, const std::vector<tg::Shared<Posed>>& shares, Dataset& dataset);

}  // namespace traygrid::cryoem
