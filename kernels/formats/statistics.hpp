#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace traygrid {

// A summary of many values, which can be gathered in parts.
struct Statistics {
  double count = 0;
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();
  double mean = 0;
  double squared_deviations = 0;  // From the mean, summed.

  static Statistics of(std::span<const float> values);
  void merge(const Statistics& other);
  double standard_deviation() const;
};

double mean_of(const auto& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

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

}  // namespace traygrid
