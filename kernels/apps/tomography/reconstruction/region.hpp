#pragma once

#include <limits>

#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

// A rectangle of a slice's columns and rows.
struct Region {
  static constexpr int edge = std::numeric_limits<int>::max();  // As an end, it means the slice's own.

  Range x{0, edge};
  Range y{0, edge};

  bool touches(Range columns, Range rows) const {
    return columns.first < x.end && x.first < columns.end && rows.first < y.end && y.first < rows.end;
  }
};

}  // namespace traygrid::fbp
