// The course of a refinement: from coarse searches over all views to local ones at the resolution reached.
//
// A search fits noise to the reference, and to the mask's shape, in both halves alike. So the halves'
// correlation proves nothing in shells that a search has used. Searches therefore stay short of the
// resolution, which is read from shells that no pose has been fitted to.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/shots.hpp"

namespace traygrid::cryoem {

struct RefineOptions {
  // Throws bad_input for one that is out of range for this box.
  RefineOptions(const Params& params, const Box& box);

  std::vector<Rotation> symmetry;
  std::optional<int> iterations;
  double low_pass_radius = 0;
  double usual_low_pass_radius = 0;  // What it is without --lowpass.
  double particle_radius_pixels = 0;
  double angle_step_degrees = 0;
  double max_shift_pixels = 0;
};

// What one iteration does. Radii are in cycles across the box.
struct Schedule {
  int iteration = 1;
  int searched_shells = 0;  // The last shell that searches use. It never falls.
  int is_earned = 0;        // The halves have agreed beyond chance in shells that no search had used.
  int padding = 0;
  int map_radius = 0;
  int best_radius = 0;  // That the maps have reached so far,
  int stalled = 0;      // and the local iterations since they did.
  int is_last = 0;
  double angle_step_degrees = 0;  // 0 for a local search.
  double max_shift_pixels = 0;

  double low_pass_radius = 0;  // That of the first reference.

  static Schedule first(const RefineOptions& options, const Box& box, double low_pass_radius);
  // `jumped` is the share of the particles that this iteration turned far.
  Schedule next(const RefineOptions& options, const Box& box, double resolved_radius, double jumped) const;
};

inline constexpr float fsc_threshold = 0.143;

// Says where the correlation first falls below that, between two shells.
double resolved_radius(const Shells& fsc);

}  // namespace traygrid::cryoem
