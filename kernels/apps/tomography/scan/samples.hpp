// Small samples of a scan, and robust figures of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

// Up to eight rows, spread over one image, as [row][column]. Values that are not finite become 0.
std::vector<float> sample_rows(const ImageStack& stack, int image);

double mean_of(std::span<const float> values);

// The value with this share of the others below it. There must be one, and none may be NaN.
template <typename Number>
Number quantile(std::vector<Number> values, double share) {
  const auto place =
      values.begin() + std::min(std::ssize(values) - 1,
                                static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size())));
  std::ranges::nth_element(values, place);
  return *place;
}

template <typename Number>
Number median(std::vector<Number> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace traygrid::fbp
