// What the user gets.
#pragma once

#include "kernels/pet/reconstruction.hpp"

namespace traygrid::pet {

struct Results {
  const Setup& setup;
  const Image& image;              // Also in the file "image".
  const Image& sensitivity;        // Also in the file "sensitivity".
  std::span<const Tally> history;  // Of the first image, and of that after each iteration.
};

// The job's last plan.
Plan publish(const Results& results, Outputs& outputs);

}  // namespace traygrid::pet
