#include "kernels/devices/parallel.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "kernels/devices/stretches.hpp"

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

TEST_CASE("stretches cover each value once") {
  std::vector<int> visits(10'001);
  for_each_stretch(3, visits.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) ++visits[i];
  });
  CHECK(std::ranges::count(visits, 1) == 10'001);
}

TEST_CASE("what is made side by side is taken in order") {
  std::vector<int> taken;
  make_and_take(
      3, 5, [](int item) { return item * item; }, [&](int square) { taken.push_back(square); });
  CHECK(taken == std::vector{0, 1, 4, 9, 16});
}

TEST_CASE("an exception in a thread reaches the caller") {
  const auto work = [](int item, int /*thread*/) {
    if (item == 7) throw std::runtime_error("item 7");
  };
  CHECK_THROWS_WITH(parallel_for(3, 10, work), "item 7");
}

}  // namespace traygrid
