// The processor, as the `openmp` and `serial` back ends see it.
#pragma once

#include <span>
#include <string>

namespace traygrid::cpu {

// The product name that the processor gives.
std::string name();

// The instruction set that Highway chooses on it.
std::string instructions();

// The processor's share of the probe (see probe.hpp): `steps` times, each value becomes value * factor +
// term. There must be a multiple of `probe_values`.
void multiply_add(std::span<float> values, float factor, float term, int steps);
inline constexpr int probe_values = 128;

}  // namespace traygrid::cpu
