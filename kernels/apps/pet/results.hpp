// What the user gets.
#pragma once

#include "kernels/apps/pet/reconstruction.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::pet {

// How far the image of one frame has come.
struct FrameImage {
  Tally last() const { return history.empty() ? Tally() : history.back(); }

  Frame frame;
  tg::Shared<Image> image;     // It has the decays in each voxel, and means nothing if no event was used.
  std::vector<Tally> history;  // It has the first image's tally, and one after each iteration.
  int steps_done = 0;
  double counts = 0;  // The finished image accounts for so many events.
};

// Adds up the events of all frames.
Tally last_tally(std::span<const FrameImage> frames);

void publish(tg::Plan& plan, const Setup& setup, const Image& sensitivity,
             std::span<const FrameImage> frames);

}  // namespace traygrid::pet
