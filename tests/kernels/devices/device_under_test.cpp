#include "tests/kernels/devices/device_under_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid {
namespace {

constexpr int threads = 3;
constexpr int skipped_status = 77;

// Even the survey's kernel would take Oclgrind a minute.
bool is_simulated() { return std::getenv("OCLGRIND_DATA_RACES") != nullptr; }

ComputePath choose_path() {
  if (is_simulated()) return {.backend = Backend::opencl};
  const char* name = std::getenv("TRAYGRID_TEST_BACKEND");
  const Backend backend = name != nullptr ? parse_backend(name) : Backend::serial;
  ComputePath path = std::ranges::max(survey(backend, threads), {}, &ComputePath::gflops);
  // A device that is there but does not work is no reason to skip.
  if (path.device.empty()) {
    fmt::print("Skipping {}: {}\n", to_string(backend), path.problem);
    std::exit(skipped_status);
  }
  fmt::print("Testing {} on {}\n", to_string(backend), path.device);
  return path;
}

}  // namespace

const ComputePath& path_under_test() {
  static const ComputePath path = choose_path();
  return path;
}

std::unique_ptr<Device> open_device_under_test() {
  auto device = open_device(path_under_test().backend, path_under_test().ordinal, threads);
  if (is_simulated()) device->gpu()->keep_launches_whole();
  return device;
}

}  // namespace traygrid
