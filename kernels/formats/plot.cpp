#include "kernels/formats/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/formats/preview.hpp"

namespace traygrid {
namespace {

// In pixels.
constexpr int columns = 800;
constexpr int rows = 480;
constexpr int left = 110;
constexpr int right = 740;
constexpr int top = 30;
constexpr int bottom = 430;
constexpr int label_height = 28;
constexpr int letter_width = 16;

constexpr float grid_shade = 0.25F;
constexpr float curve_shade = 1;

struct Tick {
  double share;  // Of the axis.
  std::string text;
};

std::vector<Tick> ticks_between(double first, double last) {
  std::vector<Tick> ticks;
  for (const double value : tg::round_numbers(first, last))
    ticks.push_back({(value - first) / (last - first), fmt::format("{:.9g}", value)});
  return ticks;
}

int column_at(double share) { return left + static_cast<int>(std::lround(share * (right - left))); }
int row_at(double share) { return bottom - static_cast<int>(std::lround(share * (bottom - top))); }

// Both corners belong to it.
void fill(std::vector<float>& pixels, int first_row, int last_row, int first_column, int last_column,
          float shade) {
  for (int row = first_row; row <= last_row; ++row)
    std::fill_n(&pixels[row * columns + first_column], last_column - first_column + 1, shade);
}

// The values are shares of the upright axis. One that is not finite leaves a gap.
void draw_curve(std::vector<float>& pixels, std::span<const double> values) {
  const std::size_t spans = std::max<std::size_t>(values.size(), 2) - 1;
  const std::size_t points = std::max<std::size_t>(1, (right - left + spans - 1) / spans);  // In each span.
  std::optional<int> last_row;
  for (std::size_t point = 0; point <= spans * points; ++point) {
    const auto value = [&](std::size_t index) { return values[std::min(index, values.size() - 1)]; };
    const double between = static_cast<double>(point % points) / static_cast<double>(points);
    const double here = value(point / points);
    const double share = point % points == 0 ? here : std::lerp(here, value(point / points + 1), between);
    if (!std::isfinite(share)) {
      last_row.reset();
      continue;
    }
    const int row = row_at(share);
    const int before = last_row.value_or(row);
    const int column = column_at(static_cast<double>(point) / static_cast<double>(spans * points));
    fill(pixels, std::min(row, before) - 1, std::max(row, before), column - 1, column, curve_shade);
    last_row = row;
  }
}

}  // namespace

std::vector<std::byte> plot_png(const tg::Curve& curve) {
  std::vector<double> values = curve.values;
  constexpr double least_peak = 1e-3;
  double peak = least_peak;
  double low = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    peak = std::max(peak, value);
    low = std::min(low, value);
  }
  for (double& value : values) value = (value - low) / (peak - low);
  std::vector<float> pixels(std::size_t{columns} * rows);
  std::vector<Label> labels;
  for (const auto& [share, text] : ticks_between(low, peak)) {
    fill(pixels, row_at(share), row_at(share), left, right, grid_shade);
    const int width = static_cast<int>(text.size() + 1) * letter_width;
    labels.push_back({row_at(share) - label_height / 2, std::max(0, left - width), text});
  }
  for (const auto& [share, text] :
       ticks_between(curve.x(0), curve.x(std::max<std::size_t>(values.size(), 2) - 1))) {
    fill(pixels, top, bottom, column_at(share), column_at(share), grid_shade);
    const int width = static_cast<int>(text.size()) * letter_width;
    labels.push_back({bottom + label_height / 2, std::max(0, column_at(share) - width / 2), text});
  }
  draw_curve(pixels, values);
  return preview_png(pixels, columns, labels);
}

}  // namespace traygrid
