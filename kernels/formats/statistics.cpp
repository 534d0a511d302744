#include "kernels/formats/statistics.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/formats/statistics.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The size of `values` is a multiple of the lanes. The comparisons are written so that NaN fails them.
template <typename Doubles>
Statistics of_block(Doubles tag, std::span<const float> values) {
  const auto load = [&](std::size_t i) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Doubles>(), &values[i]));
  };
  auto low = hn::Set(tag, std::numeric_limits<double>::infinity());
  auto high = hn::Neg(low);
  auto sums = hn::Zero(tag);
  for (std::size_t i = 0; i < values.size(); i += hn::Lanes(tag)) {
    const auto value = load(i);
    low = hn::IfThenElse(hn::Lt(value, low), value, low);
    high = hn::IfThenElse(hn::Gt(value, high), value, high);
    sums = hn::Add(sums, value);
  }
  const auto count = static_cast<double>(values.size());
  const double mean = hn::GetLane(hn::SumOfLanes(tag, sums)) / count;
  auto squares = hn::Zero(tag);
  for (std::size_t i = 0; i < values.size(); i += hn::Lanes(tag)) {
    const auto deviation = hn::Sub(load(i), hn::Set(tag, mean));
    squares = hn::MulAdd(deviation, deviation, squares);
  }
  return {count, hn::GetLane(hn::MinOfLanes(tag, low)), hn::GetLane(hn::MaxOfLanes(tag, high)), mean,
          hn::GetLane(hn::SumOfLanes(tag, squares))};
}

Statistics statistics_of(std::span<const float> values) {
  constexpr std::size_t block_values = 4096;  // Both passes over a block find it in the processor's cache.
  const hn::ScalableTag<double> tag;
  const std::size_t lanes = hn::Lanes(tag);
  Statistics result;
  while (values.size() >= lanes) {
    const std::size_t count = std::min(block_values, values.size() / lanes * lanes);
    result.merge(of_block(tag, values.first(count)));
    values = values.subspan(count);
  }
  for (const float value : values) result.merge({1, value, value, value, 0});
  return result;
}

}  // namespace traygrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid {

HWY_EXPORT(statistics_of);

Statistics Statistics::of(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(statistics_of)(values);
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
#endif
