// Turns images about their middle, so that a leaning axis comes to run along the columns.
#pragma once

#include <span>

#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

class Turning {
 public:
  // In the `source` images the axis runs along (column, row) = (-sin, cos) of the angle, as in IMOD.
  Turning(Shape source, double axis_degrees);

  // Rows and columns change places if the axis lay nearer to the rows.
  Shape shape() const { return shape_; }

  // The rows of a source image that these turned ones are made from.
  Range source_rows(Range rows) const;

  // Makes one turned row, by cubic interpolation, from the `rows` of a source image, which must be finite.
  // Beyond the image its edge goes on. Where the nearest of the `measured` pixels is NaN, so is the result.
  void turn_row(std::span<const float> pixels, std::span<const float> measured, Range rows, int row,
                std::span<float> line) const;

 private:
  struct Point {
    double column;
    double row;
  };
  Point source_of(int row, int column) const;

  Shape source_;
  Shape shape_;
  double cosine_;
  double sine_;
};

}  // namespace traygrid::fbp
