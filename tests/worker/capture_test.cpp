#include "worker/runner/core/capture.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

namespace traygrid::runner {
namespace {

TEST_CASE("output is whole up to the limit, and keeps its head and tail beyond it") {
  constexpr std::size_t limit = 400;
  Capture capture(limit);
  std::string all;
  for (int line = 0; line < 1000; ++line) {
    capture.append(std::to_string(line));
    all += std::to_string(line);
    const std::string text = capture.text();
    REQUIRE(text.size() <= limit);
    REQUIRE((text == all) == (all.size() <= limit));
    REQUIRE(text.starts_with(all.substr(0, 100)));
    REQUIRE(text.ends_with(all.substr(all.size() - std::min<std::size_t>(all.size(), 100))));
  }
}

TEST_CASE("a stream that goes on from its text ends as if it had never been interrupted") {
  constexpr std::size_t limit = 400;
  Capture steady(limit);
  Capture moved(limit);
  for (int line = 0; line < 1000; ++line) {
    const std::string text = std::exchange(moved, Capture(limit)).text();
    moved.resume(text);
    for (Capture* capture : {&steady, &moved}) capture->append(std::to_string(line));
    REQUIRE(moved.text() == steady.text());
  }
}

}  // namespace
}  // namespace traygrid::runner
