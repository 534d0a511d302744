#include "kernels/apps/cryoem/refine/schedule.hpp"

#include <algorithm>

#include "common/base/app_description.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double usual_low_pass_angstroms = 40;
constexpr double least_radius = 6;  // Fewer shells tell no views apart.
constexpr double coarsest_step_degrees = 15;
constexpr double degrees_per_radius = 120;  // What a search resolves.
constexpr int least_global_iterations = 2;
constexpr int most_global_iterations = 6;
constexpr double settled_share = 0.1;
constexpr double least_certainty = 0.97;  // Below it, an image may well belong on another hill.
constexpr int least_map_radius = 32;
constexpr int quick_iterations = 2;  // In these the resolution may double.
constexpr int least_shells_ahead = 8;
constexpr int least_free_shells = 2;

// Maps go some way past the resolution, so that it can grow, and the last one goes all the way.
Schedule completed(Schedule schedule, const RefineOptions& options, const Box& box, double radius) {
  const int reach = std::min(std::max(static_cast<int>(radius), schedule.searched_shells) + 2, box.nyquist());
  const int patience = schedule.kind == Scope::Kind::local && schedule.is_earned != 0 ? 1 : 2;
  schedule.is_last = options.iterations
                         ? schedule.iteration == *options.iterations
                         : schedule.stalled >= patience || schedule.iteration == options.most_iterations;
  const int ahead = schedule.iteration <= quick_iterations ? reach : std::max(reach / 5, least_shells_ahead);
  schedule.map_radius = schedule.is_last != 0 || schedule.kind == Scope::Kind::none
                            ? box.nyquist()
                            : std::min(std::max(reach + ahead, least_map_radius), box.nyquist());
  const double fitting = std::min(degrees_per_radius / reach, coarsest_step_degrees);
  if (schedule.kind == Scope::Kind::global)
    schedule.angle_step_degrees = std::max(fitting, options.angle_step_degrees);
  return schedule;
}

}  // namespace

RefineOptions RefineOptions::of(const Params& params, const Box& box) {
  const auto low_pass = bounded_param(params, "lowpass", 0, box.angstroms());
  // Coarse pixels must leave some shells beyond the usual start.
  const double usual =
      std::max(std::min(box.angstroms() / usual_low_pass_angstroms, box.nyquist() / 2.0), least_radius);
  return {SearchOptions::of(params, box),
          low_pass ? box.angstroms() / std::max(*low_pass, 2 * box.pixel_angstroms) : usual, usual};
}

Schedule Schedule::first(const RefineOptions& options, const Box& box, double low_pass_radius) {
  const int shells =
      std::min(static_cast<int>(std::max(low_pass_radius, least_radius)), box.nyquist() - least_free_shells);
  return completed({.searched_shells = shells,
                    .kind = options.starts_from_poses ? Scope::Kind::none : Scope::Kind::global},
                   options, box, low_pass_radius);
}

Schedule Schedule::next(const RefineOptions& options, const Box& box, double resolved_radius,
                        const Tally& tally) const {
  const bool was_local = kind == Scope::Kind::local || options.starts_from_poses;
  const bool is_unsettled =
      !was_local && (iteration < least_global_iterations ||
                     (tally.jumped_share() > settled_share && iteration < most_global_iterations));
  const bool is_in_doubt = !was_local && is_earned != 0 && tally.certainty() < least_certainty;
  const int reached = static_cast<int>(resolved_radius);
  const int proven = is_earned != 0 ? std::min(reached - 1, box.nyquist() - least_free_shells) : 0;
  const Schedule following{.iteration = iteration + 1,
                           .searched_shells = std::max(searched_shells, proven),
                           .is_earned = is_earned,
                           .best_radius = std::max(best_radius, reached),
                           .stalled = is_unsettled || reached > best_radius ? 0 : stalled + 1,
                           .kind = is_unsettled || is_in_doubt ? Scope::Kind::global : Scope::Kind::local};
  return completed(following, options, box, resolved_radius);
}

// Later searches begin from the origins found, so they need not look as far.
Scope Schedule::scope(const RefineOptions& options, std::size_t particles) const {
  return {.kind = kind,
          .radius = searched_shells + 1,
          .angle_step_degrees = angle_step_degrees,
          .max_shift = options.search.max_shift / (iteration == 1 ? 1 : 3),
          .has_poses = iteration > 1,
          .noise_stride = noise_stride_for(particles)};
}

}  // namespace traygrid::cryoem
