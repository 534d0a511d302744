#include "tests/kernels/fbp/reconstruction/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace traygrid::fbp::oracle {
namespace {

using std::numbers::pi;

// `f` is in cycles a pixel, from 0 to 1/2.
double window(Filter filter, double f) {
  if (filter == Filter::shepp_logan) return std::sin(pi * f) / (pi * f);
  if (filter == Filter::cosine) return std::cos(pi * f);
  if (filter == Filter::hamming) return 0.08 + 0.92 * std::pow(std::cos(pi * f), 2);
  if (filter == Filter::hann) return std::pow(std::cos(pi * f), 2);
  return 2 * std::pow(1 - 2 * f, 3) - std::pow(std::max(0.0, 1 - 4 * f), 3);  // Parzen's: a cubic B-spline.
}

// The integral of |f| window(f) cos(2 pi f lag) over -1/2 < f < 1/2.
double kernel(Filter filter, int lag) {
  if (filter == Filter::ramp) return lag == 0 ? 0.25 : -(lag % 2) / std::pow(pi * lag, 2);
  constexpr int steps = 4096;  // Of Simpson's rule. The integrand is 0 at f = 0.
  double sum = 0;
  for (int step = 1; step <= steps; ++step) {
    const double f = 0.5 * step / steps;
    const int weight = step == steps ? 1 : 2 + 2 * (step % 2);
    sum += weight * f * window(filter, f) * std::cos(2 * pi * f * lag);
  }
  return sum / (3 * steps);
}

// One view, convolved with the kernel at whole positions from `first` on.
std::vector<double> convolve(std::span<const float> view, const std::vector<double>& kernels, int first,
                             int count) {
  std::vector<double> filtered(count);
  for (int i = 0; i < count; ++i) {
    for (int column = 0; column < std::ssize(view); ++column) {
      filtered[i] += view[column] * kernels[std::abs(first + i - column)];
    }
  }
  return filtered;
}

}  // namespace

Geometry even_scan(int columns, int views, double center) {
  Geometry geometry{.columns = columns, .center = center, .weights = std::vector(views, pi / views)};
  for (int view = 0; view < views; ++view) geometry.angles.push_back(pi * view / views);
  return geometry;
}

std::vector<float> project(const Geometry& geometry, const Disc& disc) {
  std::vector<float> sinogram;
  for (const double angle : geometry.angles) {
    const double middle = geometry.center + disc.x * std::cos(angle) - disc.y * std::sin(angle);
    for (int column = 0; column < geometry.columns; ++column) {
      const double chord =
          2 * std::sqrt(std::max(0.0, std::pow(disc.radius, 2) - std::pow(column - middle, 2)));
      sinogram.push_back(static_cast<float>(disc.attenuation * chord));
    }
  }
  return sinogram;
}

std::vector<double> reconstruct(const Geometry& geometry, std::span<const float> sinogram,
                                std::span<const int> rows) {
  const int n = geometry.columns;
  const int middle = n / 2;
  const int reach = 3 * n / 4 + 3;  // Past the corners.
  const int first = static_cast<int>(geometry.center) - reach;
  std::vector<double> kernels(std::abs(first) + 2 * reach + n);
  for (int lag = 0; lag < std::ssize(kernels); ++lag) kernels[lag] = kernel(geometry.filter, lag);

  std::vector<double> slice(rows.size() * n);
  for (std::size_t view = 0; view < geometry.angles.size(); ++view) {
    const auto filtered = convolve(sinogram.subspan(view * n, n), kernels, first, 2 * reach);
    const double cosine = std::cos(geometry.angles[view]);
    const double sine = std::sin(geometry.angles[view]);
    auto pixel = slice.begin();
    for (const int row : rows) {
      for (int column = 0; column < n; ++column) {
        const double position = geometry.center + (column - middle) * cosine - (row - middle) * sine - first;
        const int bin = static_cast<int>(position);
        *pixel++ +=
            geometry.weights[view] * std::lerp(filtered.at(bin), filtered.at(bin + 1), position - bin);
      }
    }
  }
  return slice;
}

std::vector<double> reconstruct(const Geometry& geometry, std::span<const float> sinogram) {
  std::vector<int> rows(geometry.columns);
  std::iota(rows.begin(), rows.end(), 0);
  return reconstruct(geometry, sinogram, rows);
}

}  // namespace traygrid::fbp::oracle
