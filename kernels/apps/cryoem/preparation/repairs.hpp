// Counts what packs have repaired in single images, which the plan's survey of a sample cannot know.
#pragma once

#include "kernels/kit/plan.hpp"

namespace traygrid::cryoem {

// The counts are floats, so that replicas may differ by one in many.
struct Repairs {
  float outliers = 0;  // This counts pixels.
  float strays = 0;    // This counts images whose background or scale was far from the others'.

  bool is_empty() const { return outliers == 0 && strays == 0; }

  void report(tg::Plan& plan) const;
};

}  // namespace traygrid::cryoem
