// Idleness from a Wayland compositor, by ext-idle-notify. That protocol tells only of the moments at which
// input stops and resumes, and counts a program that holds off the screen saver as input.
#pragma once

#include <chrono>
#include <functional>

namespace traygrid::tray {

// What it returns gives the time since the last input. Both throw `unavailable`.
std::function<std::chrono::milliseconds()> watch_wayland();

}  // namespace traygrid::tray
