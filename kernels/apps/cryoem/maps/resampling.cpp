#include "kernels/apps/cryoem/maps/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>
#include <utility>

namespace traygrid::cryoem {
namespace {

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

// The weights of a Lanczos window: for each new index, the old ones from `first` on.
struct Window {
  int first = 0;
  std::vector<float> weights;
};

// A thread resamples image after image alike, so it keeps the last.
const std::vector<Window>& windows_of(int lobes, const Box& from, const Box& to) {
  const double ratio = to.pixel_angstroms / from.pixel_angstroms;
  thread_local std::tuple<int, int, int, double> key;
  thread_local std::vector<Window> windows;
  if (const std::tuple wanted{lobes, from.size, to.size, ratio}; std::exchange(key, wanted) == wanted)
    return windows;
  const double width = std::max(ratio, 1.0);
  windows.assign(to.size, {});
  for (int index = 0; index < to.size; ++index) {
    const double centre = (index - to.nyquist()) * ratio + from.nyquist();
    for (int source = 0; source < from.size; ++source) {
      const double offset = (source - centre) / width;
      if (offset <= -lobes) windows[index].first = source + 1;
      if (std::abs(offset) < lobes)
        windows[index].weights.push_back(static_cast<float>(sinc(offset) * sinc(offset / lobes) / width));
    }
  }
  return windows;
}

// Resamples the slowest axis, and makes it the fastest. So one call for each axis does all.
std::vector<float> resample_axis(const std::vector<float>& values, int old_size,
                                 const std::vector<Window>& windows) {
  const std::size_t lines = values.size() / old_size;
  std::vector<float> resampled(lines * windows.size());
  std::vector<float> sums(lines);
  for (std::size_t index = 0; index < windows.size(); ++index) {
    std::ranges::fill(sums, 0.0F);
    for (std::size_t source = windows[index].first; const float weight : windows[index].weights) {
      const float* row = &values[source++ * lines];
#pragma omp simd
      for (std::size_t line = 0; line < lines; ++line) sums[line] += weight * row[line];
    }
    for (std::size_t line = 0; line < lines; ++line) resampled[line * windows.size() + index] = sums[line];
  }
  return resampled;
}

constexpr int image_lobes = 8;

// Stretches and shears the slow axis, and makes it the fast one.
void shear_axis(std::span<const float> from, std::span<float> to, int side, double stretch, double shear) {
  constexpr int steps = 512;  // Of a pixel.
  constexpr int taps = 2 * image_lobes;
  static const auto weights = [] {
    std::vector<std::array<float, taps>> table(steps);
    for (int i = 0; i < steps * taps; ++i) {
      const auto [step, tap] = std::div(i, taps);
      const double offset = tap + 1 - image_lobes - static_cast<double>(step) / steps;
      table[step][tap] = static_cast<float>(sinc(offset) * sinc(offset / image_lobes));
    }
    return table;
  }();
  const int middle = side / 2;
  std::vector<float> repeated(std::size_t{3} * side + taps);
  for (int line = 0; line < side; ++line) {
    for (int i = 0; i < std::ssize(repeated); ++i)
      repeated[i] = from[(i + side + 1 - image_lobes) % side * side + line];
    for (int index = 0; index < side; ++index) {
      const double place = side + middle + stretch * (index - middle) + shear * (line - middle);
      const auto [first, step] = std::div(static_cast<int>(std::lround(place * steps)), steps);
      to[line * side + index] =
          std::transform_reduce(weights[step].begin(), weights[step].end(), &repeated[first], 0.0F);
    }
  }
}

}  // namespace

void warp(std::span<float> image, int side, const std::array<double, 4>& matrix) {
  const auto [a, b, c, d] = matrix;
  std::vector<float> halfway(image.size());
  shear_axis(image, halfway, side, d - c * b / a, c / a);
  shear_axis(halfway, image, side, a, b);
}

// An image needs its finest detail, which a wide window keeps. A map may be a mask, which a wide window makes
// ring.
std::vector<float> resample(std::vector<float> values, int axes, const Box& from, const Box& to) {
  const std::vector<Window>& windows = windows_of(axes == 2 ? image_lobes : 3, from, to);
  for (int axis = 0; axis < axes; ++axis) values = resample_axis(values, from.size, windows);
  return values;
}

}  // namespace traygrid::cryoem
