#include "kernels/apps/tomography/scan/turning.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace traygrid::fbp {
namespace {

// Catmull and Rom's weights for the pixels at -1, 0, 1 and 2.
std::array<float, 4> cubic_weights(float x) {
  return {x * (x * (1 - x / 2) - 0.5F), x * x * (1.5F * x - 2.5F) + 1, x * (x * (2 - 1.5F * x) + 0.5F),
          x * x * (x - 1) / 2};
}

}  // namespace

Turning::Turning(Shape source, double axis_degrees)
    : source_(source),
      shape_(source),
      cosine_(std::cos(axis_degrees * std::numbers::pi / 180)),
      sine_(std::sin(axis_degrees * std::numbers::pi / 180)) {
  if (std::abs(sine_) > std::abs(cosine_)) std::swap(shape_.rows, shape_.columns);
}

Turning::Point Turning::source_of(int row, int column) const {
  const double x = column - (shape_.columns - 1) / 2.0;
  const double y = row - (shape_.rows - 1) / 2.0;
  const Point point{(source_.columns - 1) / 2.0 + x * cosine_ - y * sine_,
                    (source_.rows - 1) / 2.0 + x * sine_ + y * cosine_};
  const auto inside = [&](Point any) {
    return Point{std::clamp(any.column, 0.0, source_.columns - 1.0),
                 std::clamp(any.row, 0.0, source_.rows - 1.0)};
  };
  const Point nearest = inside(point);
  if (nearest.row == point.row && nearest.column == point.column) return point;
  // Past the image's ends, the object is taken to go on along the axis.
  const double back = std::abs(sine_) > std::abs(cosine_) ? (point.column - nearest.column) / sine_
                                                          : (nearest.row - point.row) / cosine_;
  return inside({point.column - back * sine_, point.row + back * cosine_});
}

Range Turning::source_rows(Range rows) const {
  if (sine_ == 0) return rows;
  const int last = shape_.columns - 1;
  const auto [low, high] =
      std::ranges::minmax({source_of(rows.first, 0).row, source_of(rows.first, last).row,
                           source_of(rows.end - 1, 0).row, source_of(rows.end - 1, last).row});
  return overlap({0, source_.rows}, {static_cast<int>(low) - 1, static_cast<int>(high) + 3});
}

void Turning::turn_row(std::span<const float> pixels, std::span<const float> measured, Range rows, int row,
                       std::span<float> line) const {
  const auto start_of = [&](int source_row) {
    return static_cast<std::size_t>(std::clamp(source_row, rows.first, rows.end - 1) - rows.first) *
           source_.columns;
  };
  for (int column = 0; column < shape_.columns; ++column) {
    const Point point = source_of(row, column);
    const auto x = static_cast<int>(point.column);
    const auto y = static_cast<int>(point.row);
    const std::array across = cubic_weights(static_cast<float>(point.column - x));
    const std::array down = cubic_weights(static_cast<float>(point.row - y));
    const int last = source_.columns - 1;
    const std::array places{std::max(x - 1, 0), x, std::min(x + 1, last), std::min(x + 2, last)};
    float sum = 0;
    for (int tap = 0; tap < 4; ++tap) {
      const float* source = &pixels[start_of(y - 1 + tap)];
      sum += down[tap] * (across[0] * source[places[0]] + across[1] * source[places[1]] +
                          across[2] * source[places[2]] + across[3] * source[places[3]]);
    }
    const float nearest =
        measured[start_of(down[1] > down[2] ? y : y + 1) + places[across[1] > across[2] ? 1 : 2]];
    line[column] = std::isnan(nearest) ? nearest : sum;
  }
}

}  // namespace traygrid::fbp
