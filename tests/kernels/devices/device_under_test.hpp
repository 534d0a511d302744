// The device of a conformance test. TRAYGRID_TEST_BACKEND names the back end; without it, `serial` is tested.
#pragma once

#include "kernels/devices/device.hpp"
#include "tests/skipping.hpp"

namespace traygrid {

// The back end's fastest device. If it has none, the program ends, and CTest shows it as skipped.
const ComputePath& path_under_test();

// With three threads, so that work is shared out unevenly on any machine.
std::unique_ptr<Device> open_device_under_test();

// These are decorators for test cases. PoCL runs OpenCL where there is no card.
inline auto needs_gpu_backend() {
  return needs("CUDA or OpenCL",
               path_under_test().backend == Backend::cuda || path_under_test().backend == Backend::opencl);
}
inline auto needs_card() { return needs("a graphics card", path_under_test().gpu); }

}  // namespace traygrid
