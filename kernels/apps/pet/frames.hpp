// A scan is reconstructed as one image, or as one for each stretch of time.
#pragma once

#include <limits>

#include "kernels/apps/pet/setup.hpp"

namespace traygrid::pet {

struct Frame {
  static Frame whole(const EventLayout& layout) { return {{0, layout.records}, layout.records}; }

  // The event must be among the records.
  bool holds(const Event& event) const {
    return !event.time_s || (start_s <= *event.time_s && *event.time_s < end_s);
  }

  Records records;  // They include other frames' events, if the file is not in the order of time.
  std::uint64_t events = 0;
  double start_s = std::numeric_limits<double>::lowest();
  double end_s = std::numeric_limits<double>::max();
  double recorded_s = 0;     // The scanner ran for so much of it.
  double decay_factor = 1;   // It turns the mean activity into that at the start of the first frame.
  double randoms_share = 1;  // It has this share of the whole scan's randoms.
};

// Gives the times in --frames, or none. Throws bad_input unless they bound some frames.
std::vector<double> frame_bounds(const Params& params);

// Reads the times of all events, if the job has frames. Throws bad_input if those hold no event.
std::vector<Frame> find_frames(const Params& params, const Files& inputs, Study& study);

}  // namespace traygrid::pet
