#pragma once

#include "worker/idle/control.hpp"

namespace traygrid::tray {

// A square of three tiles by three, row by row, with a byte each for alpha, red, green and blue. The states
// differ in pattern as well as colour, and show on a light panel and on a dark one.
std::vector<std::uint8_t> draw_icon(idle::State state, int side);

}  // namespace traygrid::tray
