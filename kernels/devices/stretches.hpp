#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/devices/parallel.hpp"

namespace traygrid {

// Calls `work(first, end)` for stretches that cover [0, count), side by side. For loops that do little to
// each of many values.
void for_each_stretch(int threads, std::size_t count, const auto& work) {
  constexpr std::size_t length = 4096;
  parallel_for(
      threads, static_cast<int>((count + length - 1) / length),
      [&](std::size_t item, int /*thread*/) { work(item * length, std::min(count, (item + 1) * length)); });
}

}  // namespace traygrid
