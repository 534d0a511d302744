// A picture of a curve, for a first look at a table.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace traygrid {

// A PNG of finite `values`, which are evenly spaced from `first_x` to `last_x`, on axes with numbers. The
// upright one starts at 0, and no value may be below that.
std::vector<std::byte> plot_png(std::span<const double> values, double first_x, double last_x);

}  // namespace traygrid
