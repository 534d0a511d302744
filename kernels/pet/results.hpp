// What the user gets.
#pragma once

#include "kernels/pet/reconstruction.hpp"

namespace traygrid::pet {

struct Results {
  const Setup& setup;
  const Image& image;
  const Image& sensitivity;
  std::span<const Tally> history;  // Of the first image, and of that after each iteration.
};

// The job's last plan.
Plan publish(const Results& results, Outputs& outputs);

}  // namespace traygrid::pet
