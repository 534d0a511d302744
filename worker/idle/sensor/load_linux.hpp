// What other programs use, and where the power comes from.
#pragma once

#include <filesystem>

#include "worker/idle/sensor/load.hpp"

namespace traygrid::idle {

LoadSample sample_load();

// `supplies` is /sys/class/power_supply.
bool is_on_battery(const std::filesystem::path& supplies);

}  // namespace traygrid::idle
