#include "worker/runner/app/pack_inputs.hpp"

#include <doctest/doctest.h>

#include "common/base/error.hpp"

namespace traygrid::runner {
namespace {

Setup stack_of_three_blobs() {
  Setup setup{.sandbox = {.blob_folder = "/nowhere"}};
  setup.job.inputs = {{"stack", {inline_part("head"), {"aa", 10}, {"bb", 10}, {"cc", 5}}}};
  return setup;
}

TEST_CASE("extents name the blobs that they touch, and no others") {
  const Setup setup = stack_of_three_blobs();
  const PackInputs inputs(setup);
  const auto blobs = [&](const std::vector<FileExtent>& extents) {
    std::string names;
    for (const Part& blob : inputs.blobs_under(extents)) names += blob.sha256;
    return names;
  };
  CHECK(blobs({{"stack"}}) == "aabbcc");
  CHECK(blobs({{"./stack", 14, 10}}) == "bb");
  CHECK(blobs({{"stack", 13, 2}, {"stack", 0, 5}}) == "aabb");
  CHECK(blobs({{"stack", 24}}) == "cc");
  CHECK(blobs({{"stack", 29}, {"stack", 5, 0}, {"stack", 0, 4}}).empty());
  CHECK_THROWS_WITH_AS(blobs({{"other"}}), doctest::Contains("other"), Error);
}

TEST_CASE("a read outside a pack's blobs is refused, also from a source that an earlier pack opened") {
  const Setup setup = stack_of_three_blobs();
  PackInputs inputs(setup);
  const auto source = inputs.open("stack");
  inputs.allow(inputs.blobs_under({{"stack", 14, 1}}));
  std::vector<std::byte> bytes(4);
  source->read(0, bytes);
  CHECK(bytes.front() == std::byte{'h'});
  CHECK_THROWS_WITH_AS(source->read(21, bytes), doctest::Contains("4 bytes at 21 of stack"), Error);
  CHECK_THROWS_WITH_AS(source->read(20, bytes), doctest::Contains("/nowhere/bb"), Error);
}

}  // namespace
}  // namespace traygrid::runner
