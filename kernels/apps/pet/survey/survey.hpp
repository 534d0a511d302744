// What the first plan learns from an even sample of the events. Each finding changes the study, and adds a
// sentence to its warnings.
#pragma once

#include "kernels/apps/pet/setup.hpp"

namespace traygrid::pet {

// Makes the findings below, in their order, unless the options turn them off.
void survey_scan(const Params& params, const Files& inputs, Study& study);

struct SampledEvent {
  Pair pair{};
  bool is_delayed = false;
  float flight_ps = 0;
};

using Events = std::span<const SampledEvent>;

// These two throw bad_input if the events contradict the table or the map.
void compare_efficiencies(Events events, const std::string& name, Study& study);
void compare_attenuation(Events events, const std::string& name, const Study& study);

// Finds the window of coincidence, and the sign of the times unless --tof-sign gives it. Throws bad_input if
// they cannot be picoseconds.
void survey_flights(Events events, const Params& params, Study& study);

// Leaving out pairs that have no events never biases the image, even if they could have reported. So these
// four need only be sure enough that they say nothing false.
void find_ring_limit(Events events, Study& study);
void find_dead_crystals(Events events, Study& study);
void find_block_limit(Events events, Study& study);  // Only where there is a limit of rings.
void find_radius_limit(Events events, Study& study);

// Each of the events stands for `scale` in the file.
void estimate_randoms(Events events, double scale, Study& study);

// Widens the grid until it holds the activity. Throws bad_input if that takes too many voxels.
void add_margin(Events events, Study& study);

// Some of the pairs that can report, of which each stands for `stride`.
struct ReportingPairs {
  explicit ReportingPairs(const Study& study);

  std::vector<Pair> pairs;
  double stride = 1;
};

inline Line line_of(const Study& study, Pair pair) {
  return {study.crystals[pair[0]].position, study.crystals[pair[1]].position};
}

// Which of so many equal sectors around the z axis holds the place.
int sector_of(const Vector& place, int sectors);

}  // namespace traygrid::pet
