// All that a job's steps need to know beside the crystals, worked out once from its options and files.
#pragma once

#include "kernels/pet/scan/events.hpp"

namespace traygrid::pet {

struct Setup {
  Grid grid;
  EventLayout events;
  int iterations = 1;
  int subsets = 1;
  int shards = 0;  // Zero leaves it to the plan.
  float pitch_mm = 0;
  float blur_mm = 0;  // The full width at half maximum.
  float max_axial_mm = 2 * farthest_mm;
  std::uint64_t pair_stride = 1;  // The sensitivity takes one of so many pairs of crystals.

  // Whether the scanner would report a coincidence along this line.
  bool accepts(const Line& line) const { return std::abs(line.to[2] - line.from[2]) <= max_axial_mm; }
};

struct Study {
  Setup setup;
  std::vector<Crystal> crystals;
  std::vector<std::string> warnings;
};

AppDescription describe_mlem();

// Throws bad_input for options or files that cannot be used.
Study read_study(const Params& params, const Files& inputs);

inline std::string events_name(const Params& params) { return *find_param<std::string>(params, "events"); }
inline std::string crystals_name(const Params& params) {
  return *find_param<std::string>(params, "crystals");
}

}  // namespace traygrid::pet
