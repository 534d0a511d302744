// A picture of a curve, for a first look at a table.
#pragma once

#include <cstddef>

#include "kernels/kit/chart.hpp"

namespace traygrid {

// Draws a PNG with numbers on its axes. The upright one includes 0. Values that are not finite leave gaps.
std::vector<std::byte> plot_png(const tg::Curve& curve);

}  // namespace traygrid
