#include "kernels/formats/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid {

Statistics Statistics::of(std::span<const float> values) {
  Statistics result{.count = static_cast<double>(values.size())};
  if (values.empty()) return result;
  double sum = 0;
  for (const double value : values) {
    result.minimum = std::min(result.minimum, value);
    result.maximum = std::max(result.maximum, value);
    sum += value;
  }
  result.mean = sum / result.count;
  for (const double value : values)
    result.squared_deviations += (value - result.mean) * (value - result.mean);
  return result;
}

void Statistics::merge(const Statistics& other) {
  if (other.count == 0) return;
  const double share = other.count / (count + other.count);
  const double step = other.mean - mean;
  squared_deviations += other.squared_deviations + step * step * count * share;
  mean += step * share;
  count += other.count;
  minimum = std::min(minimum, other.minimum);
  maximum = std::max(maximum, other.maximum);
}

double Statistics::standard_deviation() const {
  return count > 0 ? std::sqrt(squared_deviations / count) : 0;
}

}  // namespace traygrid
