// The instruments of traygrid-sensor, most of which each platform has its own of. Any of them may block.
// "Other programs" are all but the sensor's parent, which is the agent, and its descendants.
#pragma once

#include <functional>
#include <set>

#include "worker/idle/readings.hpp"

namespace traygrid::idle {

// Reads all but the free disk and the programs. Between calls it remembers the load, and holds off sleep if
// it was last asked to.
std::function<MachineReadings(const Question&)> make_machine_sensor();

// Waits until the machine is about to sleep, which gives true, or has woken. Sleep is then held off until the
// next call, for the few seconds that the system allows. Throws `unavailable` if the system does not tell.
bool await_sleep_or_waking();

// The ids of the agent and all its descendants.
std::vector<int> own_processes();

// Each of the other programs' names, as a `program_key`.
std::set<std::string> running_programs();

// Null if NVIDIA's management library is not here, or lacks the function.
void* find_in_nvml(const char* function);

// Empty where the driver has no way to tell.
std::vector<CardUse> read_cards();

}  // namespace traygrid::idle
