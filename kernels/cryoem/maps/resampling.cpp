#include "kernels/cryoem/maps/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace traygrid::cryoem {
namespace {

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

// Resamples the slowest axis with a Lanczos window, and makes it the fastest. So one call for each axis does
// all.
std::vector<float> resample_axis(const std::vector<float>& values, int lobes, const Box& from,
                                 const Box& to) {
  const std::size_t lines = values.size() / from.size;
  const double ratio = to.pixel_angstroms / from.pixel_angstroms;
  const double width = std::max(ratio, 1.0);
  std::vector<float> resampled(lines * to.size);
  std::vector<float> sums(lines);
  for (int index = 0; index < to.size; ++index) {
    const double centre = (index - to.nyquist()) * ratio + from.nyquist();
    std::ranges::fill(sums, 0.0F);
    for (int source = 0; source < from.size; ++source) {
      const double offset = (source - centre) / width;
      if (std::abs(offset) >= lobes) continue;
      const auto weight = static_cast<float>(sinc(offset) * sinc(offset / lobes) / width);
#pragma omp simd
      for (std::size_t line = 0; line < lines; ++line) sums[line] += weight * values[source * lines + line];
    }
    for (std::size_t line = 0; line < lines; ++line) resampled[line * to.size + index] = sums[line];
  }
  return resampled;
}

}  // namespace

// An image needs its finest detail, which a wide window keeps. A map may be a mask, which a wide window makes
// ring.
std::vector<float> resample(std::vector<float> values, int axes, const Box& from, const Box& to) {
  const int lobes = axes == 2 ? 8 : 3;
  for (int axis = 0; axis < axes; ++axis) values = resample_axis(values, lobes, from, to);
  return values;
}

}  // namespace traygrid::cryoem
