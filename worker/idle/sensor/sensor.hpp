// The instruments of traygrid-sensor, which each platform has its own of. Any of them may block. "Other
// programs" are all but the sensor's parent, which is the agent, and its descendants.
#pragma once

#include <functional>

#include "worker/idle/readings.hpp"

namespace traygrid::idle {

// Between calls it remembers the load, and holds off sleep if it was last asked to.
std::function<MachineReadings(const Question&)> make_machine_sensor();

// Empty where the driver has no way to tell.
std::vector<CardUse> read_cards();

}  // namespace traygrid::idle
