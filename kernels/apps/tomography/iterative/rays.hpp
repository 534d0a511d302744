// The matrix A that projects a slice, by Joseph's method.
//
// A ray crosses each row of the slice or, if its view is steep, each column. There it takes the value between
// the two nearest pixels, times its length from one such line to the next. Seen from a pixel, that is
//   A[view, bin][pixel] = gain[bin] * length * max(0, 1 - length * |position - bin|),
// where the pixel projects to `position` as reconstructor.hpp says. So projection walks along the rays, and
// back-projection over the pixels, and neither has two threads add to one sum.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

struct Rays {
  int side = 0;  // Of a slice. The axis passes through its pixel side / 2.
  double center = 0;
  std::vector<double> angles;  // In radians.
  std::vector<float> gains;    // One for each of the detector's columns.

  int views() const { return static_cast<int>(angles.size()); }
  int columns() const { return static_cast<int>(gains.size()); }
  Shape slices(int count) const { return {count, side, side}; }
  Shape sinograms(int count) const { return {count, views(), columns()}; }
};

// One view as the kernels take it, with positions in fixed point. algebra.cl has its twin.
struct ViewSteps {
  std::int64_t first_pixel;  // Ray j crosses line i at the pixel first_pixel + j ray_step + i line_step.
  std::int64_t first_bin;    // Pixel (r, c) projects to first_bin + c column_step + r row_step.
  std::int32_t ray_step;
  std::int32_t line_step;
  std::int32_t column_step;
  std::int32_t row_step;
  std::int32_t is_steep;
  // A pixel at the fraction f past a bin gives it the weight max(0, length - slope f), and gives the next
  // max(0, shortfall + slope f).
  float length;
  float slope;
  float shortfall;
};

std::vector<ViewSteps> steps_of(const Rays& rays);

}  // namespace traygrid::fbp
