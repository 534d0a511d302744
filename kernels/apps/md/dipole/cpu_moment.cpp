// Highway compiles this file once for each instruction set.
#include "kernels/apps/md/dipole/cpu_moment.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/dipole/cpu_moment.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::dipole::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

Vector add_moments(std::span<const double> charges, std::span<const Position> positions) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  const std::size_t lanes = hn::Lanes(doubles);
  auto sum_x = hn::Zero(doubles);
  auto sum_y = sum_x;
  auto sum_z = sum_x;
  std::size_t i = 0;
  for (; i + lanes <= charges.size(); i += lanes) {
    auto x = hn::Zero(floats);
    auto y = x;
    auto z = x;
    hn::LoadInterleaved3(floats, reinterpret_cast<const float*>(&positions[i]), x, y, z);
    const auto charge = hn::LoadU(doubles, &charges[i]);
    sum_x = hn::MulAdd(charge, hn::PromoteTo(doubles, x), sum_x);
    sum_y = hn::MulAdd(charge, hn::PromoteTo(doubles, y), sum_y);
    sum_z = hn::MulAdd(charge, hn::PromoteTo(doubles, z), sum_z);
  }
  Vector moment{hn::GetLane(hn::SumOfLanes(doubles, sum_x)), hn::GetLane(hn::SumOfLanes(doubles, sum_y)),
                hn::GetLane(hn::SumOfLanes(doubles, sum_z))};
  for (; i < charges.size(); ++i) moment = plus(moment, scaled(to_vector(positions[i]), charges[i]));
  return moment;
}

}  // namespace traygrid::md::dipole::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::dipole {

HWY_EXPORT(add_moments);

Vector moment_on_cpu(std::span<const double> charges, std::span<const Position> positions) {
  return HWY_DYNAMIC_DISPATCH(add_moments)(charges, positions);
}

}  // namespace traygrid::md::dipole
#endif
