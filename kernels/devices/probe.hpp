// The short test that every device must pass: chains of multiply-adds whose result is known exactly.
#pragma once

#include "kernels/devices/device.hpp"

namespace traygrid {

// Returns the device's speed in GFLOPS. Throws `unavailable` if it computes a wrong answer.
double probe(Device& device);

}  // namespace traygrid
