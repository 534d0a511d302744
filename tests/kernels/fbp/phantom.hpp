// Simulated scans, and how well two slices agree.
#pragma once

#include <span>
#include <vector>

#include "tests/kernels/fbp/reconstruction/oracle.hpp"
#include "tests/kernels/formats/sample_files.hpp"

namespace traygrid::fbp {

std::vector<double> steps(double first, double step, int count);
std::vector<double> in_radians(std::vector<double> degrees);

// A cylinder with rods in it, denser from row to row.
struct Phantom {
  int columns = 64;
  int rows = 3;
  double center = 33.3;
  std::vector<double> degrees = steps(0, 2, 90);
  double radius = 24;

  Sample line_integrals() const;
  // As a detector sees it, between `dark_counts` and `flat_counts`.
  Sample counts() const;
  Sample field(int images, float value) const;
};

inline constexpr float dark_counts = 100;
inline constexpr float flat_counts = 20'100;

struct Agreement {
  double correlation = 0;
  double scale = 0;  // The factor on the reference that fits best.
};

// Over the pixels of two square slices that lie within `radius` of the middle one.
Agreement compare_slices(std::span<const float> slice, std::span<const float> reference, double radius);
Agreement compare(std::span<const float> values, std::span<const float> reference);

}  // namespace traygrid::fbp
