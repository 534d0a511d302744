// Highway compiles this file once for each instruction set.
#include "kernels/formats/molecules/coordinates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/formats/molecules/coordinates.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The positions go through a small block, since filling the vector with zeros first would take longer.
std::vector<Position> interleave(std::span<const float> xs, std::span<const float> ys,
                                 std::span<const float> zs) {
  const hn::CappedTag<float, 16> floats;
  const std::size_t lanes = hn::Lanes(floats);
  const std::size_t count = xs.size();
  std::vector<Position> positions;
  positions.reserve(count);
  std::array<Position, 128> block{};
  std::size_t first = 0;
  for (; first + block.size() <= count; first += block.size()) {
    for (std::size_t i = first; i < first + block.size(); i += lanes) {
      hn::StoreInterleaved3(hn::LoadU(floats, &xs[i]), hn::LoadU(floats, &ys[i]), hn::LoadU(floats, &zs[i]),
                            floats, reinterpret_cast<float*>(block.data()) + 3 * (i - first));
    }
    positions.insert(positions.end(), block.begin(), block.end());
  }
  for (std::size_t i = first; i < count; ++i) positions.push_back({xs[i], ys[i], zs[i]});
  return positions;
}

bool are_within(std::span<const float> numbers, float most) {
  const hn::ScalableTag<float> floats;
  const std::size_t lanes = hn::Lanes(floats);
  const auto limit = hn::Set(floats, most);
  std::size_t i = 0;
  for (; i + lanes <= numbers.size(); i += lanes) {
    if (!hn::AllTrue(floats, hn::Le(hn::Abs(hn::LoadU(floats, &numbers[i])), limit))) return false;
  }
  for (; i < numbers.size(); ++i) {
    if (std::isnan(numbers[i]) || std::abs(numbers[i]) > most) return false;
  }
  return true;
}

}  // namespace traygrid::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md {

HWY_EXPORT(interleave);
HWY_EXPORT(are_within);

std::vector<Position> interleave_axes(std::span<const float> xs, std::span<const float> ys,
                                      std::span<const float> zs) {
  return HWY_DYNAMIC_DISPATCH(interleave)(xs, ys, zs);
}

bool are_all_within(std::span<const Position> positions, float most) {
  const std::span numbers(reinterpret_cast<const float*>(positions.data()), 3 * positions.size());
  return HWY_DYNAMIC_DISPATCH(are_within)(numbers, most);
}

}  // namespace traygrid::md
#endif
