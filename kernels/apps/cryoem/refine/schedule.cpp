#include "kernels/apps/cryoem/refine/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/app_description.hpp"
#include "kernels/apps/cryoem/options.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double usual_low_pass_angstroms = 40;
constexpr double least_radius = 6;  // Fewer shells tell no views apart.
constexpr double usual_step_degrees = 7.5;
constexpr double coarsest_step_degrees = 15;
constexpr double degrees_per_radius = 120;  // What a search resolves.
constexpr int most_unbidden_iterations = 25;
constexpr int least_global_iterations = 3;
constexpr int most_global_iterations = 6;
constexpr double settled_share = 0.1;
constexpr int patience = 2;
constexpr int least_map_radius = 32;
constexpr int quick_iterations = 2;  // In these the resolution may double.
constexpr int least_shells_ahead = 8;
constexpr int least_free_shells = 2;

// Maps go some way past the resolution, so that it can grow, and the last one goes all the way.
Schedule completed(Schedule schedule, const RefineOptions& options, const Box& box, double radius,
                   bool global) {
  const int reach = std::min(std::max(static_cast<int>(radius), schedule.searched_shells) + 2, box.nyquist());
  schedule.is_last = options.iterations
                         ? schedule.iteration == *options.iterations
                         : schedule.stalled == patience || schedule.iteration == most_unbidden_iterations;
  const int ahead = schedule.iteration <= quick_iterations ? reach : std::max(reach / 5, least_shells_ahead);
  schedule.map_radius = schedule.is_last != 0
                            ? box.nyquist()
                            : std::min(std::max(reach + ahead, least_map_radius), box.nyquist());
  const double fitting = std::min(degrees_per_radius / reach, coarsest_step_degrees);
  schedule.angle_step_degrees = global ? std::max(fitting, options.angle_step_degrees) : 0;
  return schedule;
}

}  // namespace

RefineOptions::RefineOptions(const Params& params, const Box& box)
    : symmetry(read_symmetry(params)),
      angle_step_degrees(find_param<double>(params, "angle-step").value_or(usual_step_degrees)),
      max_shift_pixels(read_max_shift(params, box)) {
  if (const auto count = find_param<double>(params, "iterations")) iterations = static_cast<int>(*count);
  const auto low_pass = bounded_param(params, "lowpass", 0, box.angstroms());
  // Coarse pixels must leave some shells beyond the usual start.
  usual_low_pass_radius =
      std::max(std::min(box.angstroms() / usual_low_pass_angstroms, box.nyquist() / 2.0), least_radius);
  low_pass_radius =
      low_pass ? box.angstroms() / std::max(*low_pass, 2 * box.pixel_angstroms) : usual_low_pass_radius;
  constexpr double least_diameter_pixels = 8;
  const auto diameter =
      bounded_param(params, "diameter", least_diameter_pixels * box.pixel_angstroms, 2 * box.angstroms());
  particle_radius_pixels = diameter.value_or(box.angstroms()) / box.pixel_angstroms / 2;
}

Schedule Schedule::first(const RefineOptions& options, const Box& box, double low_pass_radius) {
  const int shells =
      std::min(static_cast<int>(std::max(low_pass_radius, least_radius)), box.nyquist() - least_free_shells);
  return completed({.searched_shells = shells,
                    .max_shift_pixels = options.max_shift_pixels,
                    .low_pass_radius = low_pass_radius},
                   options, box, low_pass_radius, true);
}

// Later searches begin from the origins found, so they need not look as far.
Schedule Schedule::next(const RefineOptions& options, const Box& box, double resolved_radius,
                        double jumped) const {
  const bool was_global = angle_step_degrees > 0;
  const bool unsettled =
      iteration < least_global_iterations || (jumped > settled_share && iteration < most_global_iterations);
  const int reached = static_cast<int>(resolved_radius);
  const int proven = is_earned != 0 ? std::min(reached - 1, box.nyquist() - least_free_shells) : 0;
  const Schedule following{.iteration = iteration + 1,
                           .searched_shells = std::max(searched_shells, proven),
                           .is_earned = is_earned,
                           .best_radius = std::max(best_radius, reached),
                           .stalled = was_global || reached > best_radius ? 0 : stalled + 1,
                           .max_shift_pixels = options.max_shift_pixels / 3,
                           .low_pass_radius = low_pass_radius};
  return completed(following, options, box, resolved_radius, was_global && unsettled);
}

double resolved_radius(const Shells& fsc) {
  constexpr int first_shell = 2;  // The innermost have too few points to go by.
  const auto below =
      std::find_if(fsc.begin() + first_shell, fsc.end(), [](float value) { return value < fsc_threshold; });
  const auto last_above = static_cast<double>(below - fsc.begin() - 1);
  if (below == fsc.end() || below[-1] < fsc_threshold) return last_above;
  return last_above + (below[-1] - fsc_threshold) / (below[-1] - below[0]);
}

}  // namespace traygrid::cryoem
