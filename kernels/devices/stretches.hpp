// Ways to share a loop among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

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

void fill_with_zeros(int threads, auto& values) {
  for_each_stretch(threads, values.size(),
                   [&](std::size_t first, std::size_t end) { std::fill_n(&values[first], end - first, 0); });
}

// `to` is where the first value goes.
template <typename Value>
void copy_values(int threads, std::span<const Value> from, Value* to) {
  for_each_stretch(threads, from.size(), [&](std::size_t first, std::size_t end) {
    std::copy_n(&from[first], end - first, to + first);
  });
}

// Calls `make(item)` for up to `at_once` items side by side, and gives the results to `take` in order.
void make_and_take(int at_once, int items, const auto& make, const auto& take) {
  for (int first = 0; first < items; first += at_once) {
    std::vector<decltype(make(0))> made(std::min(at_once, items - first));
    parallel_for(at_once, static_cast<int>(made.size()),
                 [&](int i, int /*thread*/) { made[i] = make(first + i); });
    std::ranges::for_each(made, take);
  }
}

}  // namespace traygrid
