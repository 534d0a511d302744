#pragma once

#include <limits>
#include <span>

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

}  // namespace traygrid
