#include <cpuid.h>

#include <array>
#include <cstring>

#include "kernels/devices/cpu/cpu.hpp"

namespace traygrid::cpu {

std::string name() {
  constexpr unsigned first_brand_leaf = 0x80000002;
  std::array<std::array<unsigned, 4>, 3> leaves{};
  for (unsigned leaf = 0; leaf < leaves.size(); ++leaf) {
    auto& [a, b, c, d] = leaves[leaf];
    __get_cpuid(first_brand_leaf + leaf, &a, &b, &c, &d);
  }
  std::array<char, sizeof leaves + 1> text{};
  std::memcpy(text.data(), leaves.data(), sizeof leaves);

  const std::string padded = text.data();
  const auto first = padded.find_first_not_of(' ');
  if (first == std::string::npos) return "x86-64 processor";
  return padded.substr(first, padded.find_last_not_of(' ') + 1 - first);
}

}  // namespace traygrid::cpu
