// The course of a refinement: from coarse searches over all views to local ones at the resolution reached.
#pragma once

#include "common/base/params.hpp"
#include "kernels/cryoem/shots.hpp"

namespace traygrid::cryoem {

struct RefineOptions {
  // Throws bad_input for one that is out of range for this box.
  RefineOptions(const Params& params, const Box& box);

  std::vector<Rotation> symmetry;
  std::optional<int> iterations;
  double low_pass_radius = 0;
  double particle_radius_pixels = 0;
  double angle_step_degrees = 0;
  double max_shift_pixels = 0;
};

// What one iteration does. Radii are in cycles across the box.
struct Schedule {
  int iteration = 1;
  int search_radius = 0;
  int map_radius = 0;
  int best_radius = 0;  // That the maps have reached so far,
  int stalled = 0;      // and the local iterations since they did.
  int is_last = 0;
  double angle_step_degrees = 0;  // 0 for a local search.
  double max_shift_pixels = 0;

  static Schedule first(const RefineOptions& options, const Box& box);
  // `jumped` is the share of the particles that this iteration turned far.
  Schedule next(const RefineOptions& options, const Box& box, double resolved_radius, double jumped) const;
};

// Where the correlation first falls below 0.143, between two shells.
double resolved_radius(const Shells& fsc);

}  // namespace traygrid::cryoem
