#include "kernels/formats/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace traygrid {
namespace {

// Sums side by side, which the compiler turns into vector instructions.
constexpr std::size_t lanes = 8;
constexpr std::size_t block_values = 4096;  // Both passes over a block find it in the processor's cache.

// The size of `values` is a multiple of `width`.
template <std::size_t width>
Statistics of_block(std::span<const float> values) {
  std::array<float, width> low;
  std::array<float, width> high;
  low.fill(std::numeric_limits<float>::infinity());
  high.fill(-std::numeric_limits<float>::infinity());
  std::array<double, width> sums{};
  for (std::size_t start = 0; start < values.size(); start += width) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const float value = values[start + lane];
      low[lane] = value < low[lane] ? value : low[lane];
      high[lane] = value > high[lane] ? value : high[lane];
      sums[lane] += value;
    }
  }
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(sums.begin(), sums.end()) / count;
  std::array<double, width> squares{};
  for (std::size_t start = 0; start < values.size(); start += width) {
    for (std::size_t lane = 0; lane < width; ++lane)
      squares[lane] += (values[start + lane] - mean) * (values[start + lane] - mean);
  }
  return {count, std::ranges::min(low), std::ranges::max(high), mean,
          std::reduce(squares.begin(), squares.end())};
}

}  // namespace

Statistics Statistics::of(std::span<const float> values) {
  Statistics result;
  while (values.size() >= lanes) {
    const std::size_t count = std::min(block_values, values.size() / lanes * lanes);
    result.merge(of_block<lanes>(values.first(count)));
    values = values.subspan(count);
  }
  if (!values.empty()) result.merge(of_block<1>(values));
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
