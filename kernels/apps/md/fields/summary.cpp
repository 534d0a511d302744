// A summary is floats: the least value, the greatest, the mean and the standard deviation, and then a
// picture. That has three square views side by side, along z, y and x.
#include "kernels/apps/md/fields/summary.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/formats/preview.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int figures = 4;
constexpr int most_view_pixels = 96;  // Along a side.
constexpr int shown_view_pixels = 256;

// A pixel is two floats: the least and the greatest of zero and the values that it has seen.
void widen(std::span<float> picture, std::size_t pixel, float least, float greatest) {
  picture[2 * pixel] = std::min(picture[2 * pixel], least);
  picture[2 * pixel + 1] = std::max(picture[2 * pixel + 1], greatest);
}

// The stronger of a pixel's two, where rounding cannot break a tie, on a scale that also shows weak values.
float shade(float least, float greatest) {
  constexpr float tie = 1.001F;
  return -least > tie * greatest ? -std::sqrt(-least) : std::sqrt(greatest);
}

// Shows every `stride`th point of the grid.
struct Views {
  explicit Views(const Grid& grid) : stride((std::ranges::max(grid.size) - 1) / most_view_pixels + 1) {
    for (int axis = 0; axis < 3; ++axis) along[axis] = (grid.size[axis] - 1) / stride + 1;
    side = std::ranges::max(along);
  }

  std::size_t pixels() const { return std::size_t{3} * side * side; }

  // Each view has the grid in its middle, and the later of its two axes pointing up.
  std::size_t pixel(int axis, const GridSize& sample) const {
    const auto centered = [&](int other) { return sample[other] + (side - along[other]) / 2; };
    const std::size_t row = side - 1 - centered(axis == 2 ? 1 : 2);
    return (row * 3 + 2 - axis) * side + centered(axis == 0 ? 1 : 0);
  }

  int stride;
  GridSize along{};  // Samples on each axis.
  int side = 0;
};

// A view shows the strongest value on each line of sight, since an orbital may vanish in any one plane. In a
// potential or a free energy that would be the spike of the nearest atom, so there it shows the middle plane.
void draw(const Layout& layout, int slab, std::span<const float> values, std::span<float> picture) {
  const Views views(layout.file.grid);
  const Shape shape = layout.file.shape();
  const std::array axes = layout.file.axes();
  const Range planes = layout.planes(slab);
  const bool shows_sections = layout.law != Law::gaussians && layout.law != Law::squares;
  const auto draw_sample = [&](const GridSize& sample, float value) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!shows_sections || sample[axis] == views.along[axis] / 2)
        widen(picture, views.pixel(axis, sample), value, value);
    }
  };
  const int first = (planes.first + views.stride - 1) / views.stride * views.stride;
  for (int plane = first; plane < planes.end; plane += views.stride) {
    for (int row = 0; row < shape.rows; row += views.stride) {
      const std::size_t start =
          (static_cast<std::size_t>(plane - planes.first) * shape.rows + row) * shape.columns;
      GridSize sample{};
      sample[axes[0]] = plane / views.stride;
      sample[axes[1]] = row / views.stride;
      for (int column = 0; column < shape.columns; column += views.stride, ++sample[axes[2]])
        draw_sample(sample, values[start + column]);
    }
  }
}

}  // namespace

std::vector<float> summarise(const Layout& layout, int slab, std::span<const float> values) {
  const Statistics statistics = Statistics::of(values);
  std::vector<float> summary;
  for (const double figure :
       {statistics.minimum, statistics.maximum, statistics.mean, statistics.standard_deviation()})
    summary.push_back(static_cast<float>(figure));
  summary.resize(figures + 2 * Views(layout.file.grid).pixels());
  draw(layout, slab, values, std::span(summary).subspan(figures));
  return summary;
}

Summary join_summaries(const Layout& layout, const std::function<std::vector<float>(int slab)>& summary_of) {
  const Views views(layout.file.grid);
  Statistics statistics;
  std::vector<float> extremes(2 * views.pixels());
  for (int slab = 0; slab < layout.slabs; ++slab) {
    const std::vector<float> summary = summary_of(slab);
    for (std::size_t i = 0; i < views.pixels(); ++i)
      widen(extremes, i, summary.at(figures + 2 * i), summary.at(figures + 2 * i + 1));
    const auto count = static_cast<double>(layout.points(slab));
    statistics.merge({count, summary[0], summary[1], summary[2], count * summary[3] * summary[3]});
  }
  std::vector<float> picture(views.pixels());
  for (std::size_t i = 0; i < picture.size(); ++i) picture[i] = shade(extremes[2 * i], extremes[2 * i + 1]);
  const int columns = 3 * shown_view_pixels;
  return {statistics,
          preview_png(resize_picture(picture, 3 * views.side, columns, shown_view_pixels), columns)};
}

}  // namespace traygrid::md::fields
