#include "kernels/apps/tomography/scan/attenuation.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/tomography/scan/attenuation.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// It needs the two above.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::fbp::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

// The comparisons are written so that NaN fails them.
HWY_INLINE void convert_vector(const float* measured, const float* dark, const float* beam,
                               float* integrals) {
  constexpr float least_transmission = 1e-9F;
  using Limits = std::numeric_limits<float>;
  const Floats tag;
  const auto light = hn::LoadU(tag, beam);
  const auto transmission = hn::Div(hn::Sub(hn::LoadU(tag, measured), hn::LoadU(tag, dark)), light);
  const auto in_range = hn::And(hn::Gt(transmission, hn::Set(tag, least_transmission)),
                                hn::Lt(transmission, hn::Set(tag, Limits::max())));
  const auto usable = hn::And(hn::Gt(light, hn::Zero(tag)), in_range);
  const auto logarithm = hn::Log(tag, hn::IfThenElse(usable, transmission, hn::Set(tag, 1)));
  hn::StoreU(hn::IfThenElse(usable, hn::Neg(logarithm), hn::Set(tag, Limits::quiet_NaN())), tag, integrals);
}

void to_line_integrals(const float* measured, const float* dark, const float* beam,
                       std::span<float> integrals) {
  constexpr std::size_t lanes = hn::MaxLanes(Floats());
  std::size_t done = 0;
  for (; done + lanes <= integrals.size(); done += lanes)
    convert_vector(measured + done, dark + done, beam + done, &integrals[done]);

  const std::size_t left = integrals.size() - done;
  float rest[3][lanes] = {};
  std::copy_n(measured + done, left, rest[0]);
  std::copy_n(dark + done, left, rest[1]);
  std::copy_n(beam + done, left, rest[2]);
  convert_vector(rest[0], rest[1], rest[2], rest[0]);
  std::copy_n(rest[0], left, integrals.data() + done);
}

}  // namespace traygrid::fbp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::fbp {

HWY_EXPORT(to_line_integrals);

void to_line_integrals(const float* measured, const float* dark, const float* beam,
                       std::span<float> integrals) {
  HWY_DYNAMIC_DISPATCH(to_line_integrals)(measured, dark, beam, integrals);
}

}  // namespace traygrid::fbp
#endif
