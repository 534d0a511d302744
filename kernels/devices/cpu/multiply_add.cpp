// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/devices/cpu/cpu.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/devices/cpu/multiply_add.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void multiply_add(std::span<float> values, float factor, float term, int steps) {
  constexpr int chains = 8;  // Independent of each other, to hide the instruction's latency.
  const hn::CappedTag<float, probe_values / chains> tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t first = 0; first < values.size(); first += chains * lanes) {
    hn::Vec<decltype(tag)> chain[chains];
    for (int i = 0; i < chains; ++i) chain[i] = hn::LoadU(tag, &values[first + i * lanes]);
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll chains
      for (auto& value : chain) value = hn::MulAdd(value, hn::Set(tag, factor), hn::Set(tag, term));
    }
    for (int i = 0; i < chains; ++i) hn::StoreU(chain[i], tag, &values[first + i * lanes]);
  }
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace traygrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::cpu {

HWY_EXPORT(multiply_add);
HWY_EXPORT(target_name);

void multiply_add(std::span<float> values, float factor, float term, int steps) {
  HWY_DYNAMIC_DISPATCH(multiply_add)(values, factor, term, steps);
}

std::string instructions() {
  const std::string target = HWY_DYNAMIC_DISPATCH(target_name)();
  if (target.starts_with("AVX3")) return "AVX-512";
  return target.starts_with("AVX") || target.starts_with("SS") ? target : "none";
}

}  // namespace traygrid::cpu
#endif
