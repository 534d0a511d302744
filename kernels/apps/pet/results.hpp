// What the user gets.
#pragma once

#include "kernels/apps/pet/reconstruction.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::pet {

struct Results {
  const Setup& setup;
  const Image& image;
  const Image& sensitivity;
  std::span<const Tally> history;  // Of the first image, and of that after each iteration.
};

void publish(tg::Plan& plan, const Results& results);

}  // namespace traygrid::pet
