#include "tests/kernels/fbp/phantom.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {

std::vector<double> steps(double first, double step, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = first + i * step;
  return values;
}

std::vector<double> in_radians(std::vector<double> degrees) {
  for (double& angle : degrees) angle *= std::numbers::pi / 180;
  return degrees;
}

Sample Phantom::line_integrals() const {
  const Geometry geometry{.columns = columns, .center = center, .angles = in_radians(degrees)};
  std::vector<float> sinogram(degrees.size() * columns);
  for (const auto& [x, y, size, density] : {oracle::Disc{0.05, 0, 0.9, 0.2},
                                            {0.4, 0.3, 0.2, 0.8},
                                            {-0.3, 0.1, 0.1, 1.5},
                                            {0.1, -0.5, 0.15, 0.6},
                                            {-0.05, 0.12, 0.06, 1}}) {
    const auto disc = oracle::project(geometry, {x * radius, y * radius, size * radius, density / radius});
    std::ranges::transform(sinogram, disc, sinogram.begin(), std::plus());
  }
  Sample sample{{static_cast<int>(degrees.size()), rows, columns}};
  for (std::size_t view = 0; view < degrees.size(); ++view) {
    for (int row = 0; row < rows; ++row) {
      const float gain = 1 + static_cast<float>(row) / static_cast<float>(rows);
      for (int column = 0; column < columns; ++column)
        sample.pixels.push_back(gain * sinogram[view * columns + column]);
    }
  }
  return sample;
}

Sample Phantom::counts() const {
  Sample sample = line_integrals();
  for (float& value : sample.pixels) value = dark_counts + (flat_counts - dark_counts) * std::exp(-value);
  return sample;
}

Sample Phantom::field(int images, float value) const {
  const Shape shape{images, rows, columns};
  return {shape, std::vector<float>(shape.pixels(), value)};
}

Agreement compare(std::span<const float> values, std::span<const float> reference) {
  const Statistics one = Statistics::of(values);
  const Statistics other = Statistics::of(reference);
  const double product = std::inner_product(values.begin(), values.end(), reference.begin(), 0.0);
  return {(product - one.count * one.mean * other.mean) /
              std::sqrt(one.squared_deviations * other.squared_deviations),
          product / (other.squared_deviations + other.count * other.mean * other.mean)};
}

Agreement compare_slices(std::span<const float> slice, std::span<const float> reference, double radius) {
  const auto side = static_cast<int>(std::sqrt(slice.size()));
  std::vector<float> inside;
  std::vector<float> reference_inside;
  for (int pixel = 0; pixel < side * side; ++pixel) {
    const int down = pixel / side - side / 2;
    const int across = pixel % side - side / 2;
    if (std::hypot(down, across) > radius) continue;
    inside.push_back(slice[pixel]);
    reference_inside.push_back(reference[pixel]);
  }
  return compare(inside, reference_inside);
}

}  // namespace traygrid::fbp
