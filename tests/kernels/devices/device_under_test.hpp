// The device of a conformance test. TRAYGRID_TEST_BACKEND names the back end; without it, `serial` is tested.
#pragma once

#include "kernels/devices/device.hpp"

namespace traygrid {

// The back end's fastest device. If it has none, the program ends, and CTest shows it as skipped.
const ComputePath& path_under_test();

// With three threads, so that work is shared out unevenly on any machine.
std::unique_ptr<Device> open_device_under_test();

}  // namespace traygrid
