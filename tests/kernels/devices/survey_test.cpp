#include <doctest/doctest.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "tests/kernels/devices/device_under_test.hpp"

namespace traygrid {

TEST_CASE("the device passes the probe and has a speed") {
  const ComputePath& path = path_under_test();
  CHECK(path.problem == "");
  CHECK(path.gflops > 0);
}

TEST_CASE("the surveyed device opens under its own back end") {
  const Backend backend = path_under_test().backend;
  const auto device = open_device_under_test();
  CHECK(device->backend() == backend);
  CHECK((device->gpu() != nullptr) == (backend == Backend::cuda || backend == Backend::opencl));
  CHECK(device->threads() == (backend == Backend::serial ? 1 : 3));
}

TEST_CASE("an ordinal that the survey did not give is refused") {
  const Backend backend = path_under_test().backend;
  CHECK_THROWS_AS(open_device(backend, -1, 1), Error);
  CHECK_THROWS_AS(open_device(backend, static_cast<int>(survey(backend, 1).size()), 1), Error);
}

TEST_CASE("a card has one identity of its own under every back end, and a processor has none") {
  const ComputePath& path = path_under_test();
  CHECK(path.identity.empty() == !path.gpu);
  if (!path.gpu) return;
  CHECK(std::ranges::count(survey(path.backend, 1), path.identity, &ComputePath::identity) == 1);
  if (path.backend != Backend::cuda) return;
  const auto through_opencl = survey(Backend::opencl, 1);
  CHECK(std::ranges::count(through_opencl, path.identity, &ComputePath::identity) ==
        std::min<std::ptrdiff_t>(1, std::ranges::count(through_opencl, path.device, &ComputePath::device)));
}

}  // namespace traygrid
