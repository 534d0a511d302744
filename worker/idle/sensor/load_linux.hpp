// What other programs use, where the power comes from, and how hot the processor is.
#pragma once

#include <filesystem>

#include "worker/idle/sensor/load.hpp"

namespace traygrid::idle {

LoadSample sample_load();

// `supplies` is /sys/class/power_supply.
bool is_on_battery(const std::filesystem::path& supplies);

// `classes` is /sys/class. It gives nothing where the kernel knows no sensor, as in a virtual machine.
std::optional<double> processor_celsius(const std::filesystem::path& classes);

}  // namespace traygrid::idle
