#include "kernels/apps/cryoem/refine/costs.hpp"

#include <algorithm>

namespace traygrid::cryoem {

bool sort_by_halves(Dataset& dataset) {
  const auto parts_a_stack = [](const Particle& one, const Particle& next) {
    return one.stack == next.stack && one.half != next.half;
  };
  if (std::ranges::adjacent_find(dataset.particles, parts_a_stack) != dataset.particles.end()) return false;
  std::ranges::stable_sort(dataset.particles, {}, &Particle::half);
  return true;
}

tg::Cost cost_of_iteration(const Setting& setting, std::size_t particles, std::size_t symmetry_order,
                           bool is_sorted_by_halves) {
  constexpr int usual_iterations = 8;
  constexpr double seconds_a_voxel = 8e-8;     // A pack makes the model of a reference, and clears its sums.
  constexpr double matching_seconds = 1.5e-3;  // An image takes so long against all views at the usual step.
  constexpr double usual_step_degrees = 7.5;
  const Schedule& schedule = setting.schedule;
  const auto share_of_disc = [&](double radius) { return std::pow(radius / setting.box.nyquist(), 2); };
  const auto order = static_cast<double>(symmetry_order);
  const double seconds_a_pixel = reading_seconds +
                                 summing_seconds * order * share_of_disc(schedule.map_radius) +
                                 searching_seconds / 3 * share_of_disc(schedule.searched_shells);
  const int halves = is_sorted_by_halves ? 1 : 2;
  tg::Cost cost = cost_of_images(setting.box, particles, seconds_a_pixel,
                                 halves * HalfSums::bytes_of_half(setting.lattice()));
  if (schedule.angle_step_degrees > 0) {
    cost.core_seconds += static_cast<double>(particles) * matching_seconds / order *
                         std::pow(usual_step_degrees / schedule.angle_step_degrees, 3);
  }
  cost.seconds_each = halves * seconds_a_voxel * static_cast<double>(setting.box.voxels());
  cost.shared_bytes = halves * Reference::bytes(setting.schedule.searched_shells);
  cost.rounds = usual_iterations;
  return cost;
}

}  // namespace traygrid::cryoem
