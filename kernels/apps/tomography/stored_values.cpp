#include "kernels/apps/tomography/stored_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/base/text.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

constexpr double greatest_stored = 65535;
constexpr std::size_t block_values = 1 << 16;  // A thread takes so many at a time.

int block_count(std::size_t values) { return static_cast<int>((values + block_values - 1) / block_values); }

template <typename Value>
std::span<Value> block_of(std::span<Value> values, int block) {
  const std::span<Value> rest = values.subspan(block * block_values);
  return rest.first(std::min(rest.size(), block_values));
}

double to_nine_digits(double value) { return parse_decimal(fmt::format("{:.9g}", value)).value(); }

// The number must be from 0 to 65,535. This is several times as fast as std::lround.
std::uint16_t nearest_integer(float number) {
  constexpr float without_fraction = 1 << 23;  // From here on, floats are whole numbers.
  return static_cast<std::uint16_t>(number + without_fraction - without_fraction);
}

// Returns how many of the values lay outside the scale.
std::uint64_t quantise_block(std::span<float> values, ValueScale scale) {
  const double steps_in_one = 1 / scale.factor;
  std::uint64_t clipped = 0;
  for (float& value : values) {
    const double steps = (value - scale.offset) * steps_in_one;
    clipped += steps < -0.5 || steps > greatest_stored + 0.5 ? 1 : 0;
    value = nearest_integer(static_cast<float>(std::clamp(steps, 0.0, greatest_stored)));
  }
  return clipped;
}

}  // namespace

ValueRange rounded_outward(ValueRange values) {
  constexpr double least_relative_span = 1e-3;
  const double largest = std::max(std::abs(values.low), std::abs(values.high));
  const double span = largest > 0 ? std::max(values.high - values.low, least_relative_span * largest) : 1;
  const double step = std::pow(10, std::floor(std::log10(span)) - 1);
  const double low = std::floor(values.low / step) * step;
  return {low, std::max(low + step, std::ceil(values.high / step) * step)};
}

ValueScale scale_spanning(ValueRange range) {
  return {to_nine_digits((range.high - range.low) / greatest_stored), to_nine_digits(range.low)};
}

Tally quantise(std::span<float> values, const VolumeFacts& facts, int threads) {
  std::vector<Tally> tallies(block_count(values.size()));
  parallel_for(threads, block_count(values.size()), [&](int block, int /*thread*/) {
    if (facts.scale) tallies[block].clipped = quantise_block(block_of(values, block), *facts.scale);
    tallies[block].stored = Statistics::of(block_of(values, block));
  });
  Tally total;
  for (const Tally& tally : tallies) total.merge(tally);
  return total;
}

void append_stored(Outputs& outputs, const std::string& file, std::span<const float> numbers,
                   const VolumeFacts& facts, int threads) {
  if (!facts.scale) return write_values(outputs, file, numbers);
  std::vector<std::uint16_t> integers(numbers.size());
  parallel_for(threads, block_count(numbers.size()), [&](int block, int /*thread*/) {
    std::ranges::transform(block_of(numbers, block), block_of(std::span(integers), block).begin(),
                           [](float number) { return nearest_integer(number); });
  });
  write_values(outputs, file, integers);
}

}  // namespace traygrid::fbp
