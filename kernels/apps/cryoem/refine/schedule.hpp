// The course of a refinement: from coarse searches over all views to local ones at the resolution reached.
//
// A search fits noise to the reference, and to the mask's shape, in both halves alike. So the halves'
// correlation proves nothing in shells that a search has used. Searches therefore stay short of the
// resolution, which is read from shells that no pose has been fitted to.
#pragma once

#include "kernels/apps/cryoem/likelihood/expectation.hpp"

namespace traygrid::cryoem {

struct RefineOptions {
  SearchOptions search;
  double low_pass_radius = 0;
  double usual_low_pass_radius = 0;  // What it is without --lowpass.
  double angle_step_degrees = 7.5;
  std::optional<int> iterations{};
  int most_iterations = 25;        // Unless they are given.
  bool starts_from_poses = false;  // Then no iteration searches all views.

  // Reads what all refinements take. Throws bad_input for one that is out of range for this box.
  static RefineOptions of(const Params& params, const Box& box);
};

// What one iteration does. Radii are in cycles across the box.
struct Schedule {
  int iteration = 1;
  int searched_shells = 0;  // The last shell that searches use. It never falls.
  int is_earned = 0;        // The halves have agreed beyond chance in shells that no search had used.
  int map_radius = 0;
  int best_radius = 0;  // That the maps have reached so far,
  int stalled = 0;      // and the iterations since they did, but for those that had yet to settle.
  int is_last = 0;
  Scope::Kind kind = Scope::Kind::global;
  double angle_step_degrees = 0;

  static Schedule first(const RefineOptions& options, const Box& box, double low_pass_radius);
  // `tally` is this iteration's.
  Schedule next(const RefineOptions& options, const Box& box, double resolved_radius,
                const Tally& tally) const;
  Scope scope(const RefineOptions& options, std::size_t particles) const;
};

}  // namespace traygrid::cryoem
