#include "kernels/devices/parallel.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace traygrid {

TEST_CASE("every item runs once, on one of the threads asked for") {
  std::vector<int> runs(100);
  std::vector<int> threads(100);
  parallel_for(3, 100, [&](int item, int thread) {
    ++runs[item];
    threads[item] = thread;
  });
  CHECK(std::ranges::count(runs, 1) == 100);
  CHECK(std::ranges::max(threads) < 3);
}

TEST_CASE("an exception in a thread reaches the caller") {
  const auto work = [](int item, int /*thread*/) {
    if (item == 7) throw std::runtime_error("item 7");
  };
  CHECK_THROWS_WITH(parallel_for(3, 10, work), "item 7");
}

}  // namespace traygrid
