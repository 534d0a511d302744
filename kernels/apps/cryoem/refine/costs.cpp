#include "kernels/apps/cryoem/refine/costs.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/likelihood/weighted_sums.hpp"

namespace traygrid::cryoem {

bool sort_by_halves(Dataset& dataset) {
  const auto parts_a_stack = [](const Particle& one, const Particle& next) {
    return one.stack == next.stack && one.half != next.half;
  };
  if (std::ranges::adjacent_find(dataset.particles, parts_a_stack) != dataset.particles.end()) return false;
  std::ranges::stable_sort(dataset.particles, {}, &Particle::half);
  return true;
}

tg::Cost cost_of_iteration(const Setting& setting, const Scope& scope, const Dataset& dataset,
                           bool is_sorted_by_halves) {
  constexpr int usual_iterations = 8;
  constexpr double seconds_a_voxel = 8e-8;  // A pack makes the model of a reference, and clears its sums.
  const Box stored = dataset.stored_box(dataset.particles[0]);
  const int map_radius = setting.schedule.map_radius;
  const double seconds =
      weighing_seconds(scope, stored, true, map_radius, setting.options.search.symmetry.size());
  const int halves = is_sorted_by_halves ? 1 : 2;
  tg::Cost cost =
      cost_of_images(stored, dataset.particles.size(), seconds / static_cast<double>(stored.pixels()),
                     halves * HalfSums::bytes_of_half(setting.lattice()));
  cost.seconds_each =
      halves * seconds_a_voxel * static_cast<double>(Box{least_box(setting.box.size, map_radius)}.voxels());
  cost.shared_bytes = halves * Reference::bytes(setting.schedule.searched_shells);
  cost.rounds = usual_iterations;
  return cost;
}

}  // namespace traygrid::cryoem
