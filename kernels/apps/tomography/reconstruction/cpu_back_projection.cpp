// sums[row][column][slice] += (1 - w) bins[i][slice] + w bins[i + 1][slice], for each view, where
//   i + w = axis_bin + (x + column) cosine - (y + row) sine,  i whole and 0 <= w < 1.
//
// A vector holds one pixel of several slices, so there is no gather. The sums of a run of pixels stay in
// registers for a group of views, whose bins stay in the first-level cache for the whole tile.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/tomography/reconstruction/cpu_back_projection.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/tomography/reconstruction/cpu_back_projection.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::fbp::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t group_views = 8;
constexpr std::size_t live_sums = 8;  // Half of the vector registers.
constexpr int fraction_bits = 24;
constexpr int one = 1 << fraction_bits;

using Pixels = hn::CappedTag<float, cpu_tile_side>;
using Slices = hn::CappedTag<float, batch_slices>;

// Where each pixel of the current row of the tile falls in one view.
struct alignas(64) Footprint {
  std::int32_t position[cpu_tile_side];  // i + w in fixed point, from the bin under the tile's first pixel.
  std::int32_t offset[cpu_tile_side];    // i * batch_slices
  float left_weight[cpu_tile_side];      // 1 - w
  float right_weight[cpu_tile_side];     // w
  const float* bins;                     // That first bin.
  std::int32_t row_step;
};

HWY_INLINE std::int32_t fixed_point(double value) {
  return static_cast<std::int32_t>(std::lround(value * one));
}

// Single precision is too coarse for a whole detector, so the tile is placed in double precision.
HWY_INLINE void start_footprint(const FilteredView& view, const TilePlace& place, Footprint& footprint) {
  const double corner = place.axis_bin + place.x * view.cosine - place.y * view.sine;
  const auto bin = static_cast<std::ptrdiff_t>(corner);
  const std::int32_t first = fixed_point(corner - static_cast<double>(bin));
  const std::int32_t column_step = fixed_point(view.cosine);
  for (int column = 0; column < cpu_tile_side; ++column) {
    footprint.position[column] = first + column * column_step;
  }
  footprint.bins = view.bins + bin * batch_slices;
  footprint.row_step = fixed_point(-view.sine);
}

// Fills in the offsets and weights of the current row, and moves the positions on to the next.
HWY_INLINE void advance(Footprint& footprint) {
  const Pixels floats;
  const hn::RebindToSigned<Pixels> ints;
  const auto row_step = hn::Set(ints, footprint.row_step);
#pragma GCC unroll 4
  for (std::size_t column = 0; column < cpu_tile_side; column += hn::Lanes(floats)) {
    const auto position = hn::Load(ints, footprint.position + column);
    const auto offset = hn::Mul(hn::ShiftRight<fraction_bits>(position), hn::Set(ints, batch_slices));
    const auto fraction = hn::ConvertTo(floats, hn::And(position, hn::Set(ints, one - 1)));
    const auto weight = hn::Mul(fraction, hn::Set(floats, 1.0F / one));
    hn::Store(offset, ints, footprint.offset + column);
    hn::Store(hn::Sub(hn::Set(floats, 1), weight), floats, footprint.left_weight + column);
    hn::Store(weight, floats, footprint.right_weight + column);
    hn::Store(hn::Add(position, row_step), ints, footprint.position + column);
  }
}

// Adds one view to the vectors of slices of one pixel.
template <std::size_t Vectors>
HWY_INLINE void add_to_pixel(const Footprint& view, std::size_t column, hn::Vec<Slices> (&sums)[Vectors]) {
  const Slices tag;
  const auto left = hn::Set(tag, view.left_weight[column]);
  const auto right = hn::Set(tag, view.right_weight[column]);
  const float* bin = view.bins + view.offset[column];
#pragma GCC unroll batch_slices
  for (auto& sum : sums) {
    sum = hn::MulAdd(left, hn::Load(tag, bin), sum);
    sum = hn::MulAdd(right, hn::Load(tag, bin + batch_slices), sum);
    bin += hn::Lanes(tag);
  }
}

// Adds a group of views to the first `Vectors` vectors of slices of each pixel in a row.
template <std::size_t Vectors>
void add_to_row(std::span<const Footprint> group, float (*row)[batch_slices]) {
  const Slices tag;
  constexpr std::size_t run = std::max<std::size_t>(1, live_sums / Vectors);
  for (std::size_t column = 0; column < cpu_tile_side; column += run) {
    hn::Vec<Slices> sums[run][Vectors];
    const auto place_of = [&](std::size_t k) {
      return row[column + k / Vectors] + k % Vectors * hn::Lanes(tag);
    };
#pragma GCC unroll batch_slices
    for (std::size_t k = 0; k < run * Vectors; ++k) {
      sums[k / Vectors][k % Vectors] = hn::Load(tag, place_of(k));
    }
    for (const Footprint& view : group) {
#pragma GCC unroll live_sums
      for (std::size_t pixel = 0; pixel < run; ++pixel) add_to_pixel(view, column + pixel, sums[pixel]);
    }
#pragma GCC unroll batch_slices
    for (std::size_t k = 0; k < run * Vectors; ++k) {
      hn::Store(sums[k / Vectors][k % Vectors], tag, place_of(k));
    }
  }
}

void back_project_tile(std::span<const FilteredView> views, const TilePlace& place, int slices, Tile& tile) {
  constexpr std::size_t lanes = hn::MaxLanes(Slices());
  const auto add = slices <= int{lanes} ? add_to_row<1> : add_to_row<batch_slices / lanes>;
  Footprint footprints[group_views];
  for (std::size_t first = 0; first < views.size(); first += group_views) {
    const std::span group(footprints, std::min(group_views, views.size() - first));
    for (std::size_t i = 0; i < group.size(); ++i) start_footprint(views[first + i], place, group[i]);
    for (auto& row : tile.sums) {
      for (Footprint& footprint : group) advance(footprint);
      add(group, row);
    }
  }
}

}  // namespace traygrid::fbp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::fbp {

HWY_EXPORT(back_project_tile);

void back_project_tile(std::span<const FilteredView> views, const TilePlace& place, int slices, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(back_project_tile)(views, place, slices, tile);
}

}  // namespace traygrid::fbp
#endif
