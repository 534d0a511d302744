// sums[row][column][slice] += (1 - w) bins[i][slice] + w bins[i + 1][slice], for each view, where
//   i + w = axis_bin + (x + column) cosine - (y + row) sine,  i whole and 0 <= w < 1.
//
// A vector holds one pixel of several slices, so there is no gather. The sums of a run of pixels stay in
// registers for a group of views, whose bins stay in the first-level cache for the whole tile.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/fbp/reconstruction/cpu_back_projection.hpp"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fbp/reconstruction/cpu_back_projection.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::fbp::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int group_views = 8;
constexpr std::size_t live_sums = 8;  // Half of the vector registers.

using Pixels = hn::CappedTag<float, cpu_tile_side>;
using Slices = hn::CappedTag<float, batch_slices>;

// Where each pixel of one row of the tile falls in one view.
struct alignas(64) Footprint {
  std::int32_t offset[cpu_tile_side];  // i * batch_slices
  float weight[cpu_tile_side];         // w
};

// `columns` counts from 0 along the lanes.
HWY_INLINE void project_row(const FilteredView& view, const TilePlace& place, int row,
                            hn::Vec<Pixels> columns, Footprint& footprint) {
  const Pixels floats;
  const hn::RebindToSigned<Pixels> ints;
  // Single precision is too coarse for a whole detector, so it measures only from a bin just below the row's.
  const double start = place.axis_bin + place.x * view.cosine - (place.y + row) * view.sine;
  const int base = static_cast<int>(start) - cpu_tile_side;
  const auto from_base = hn::Set(floats, static_cast<float>(start - base));
  const auto step = hn::Set(floats, static_cast<float>(view.cosine));
#pragma GCC unroll 4
  for (std::size_t column = 0; column < cpu_tile_side; column += hn::Lanes(floats)) {
    const auto position = hn::MulAdd(columns, step, from_base);
    const auto whole = hn::ConvertTo(ints, position);
    const auto offset = hn::Mul(hn::Add(whole, hn::Set(ints, base)), hn::Set(ints, batch_slices));
    hn::Store(offset, ints, footprint.offset + column);
    hn::Store(hn::Sub(position, hn::ConvertTo(floats, whole)), floats, footprint.weight + column);
    columns = hn::Add(columns, hn::Set(floats, static_cast<float>(hn::Lanes(floats))));
  }
}

// Adds a group of views to the first `Vectors` vectors of slices of each pixel in a row.
template <std::size_t Vectors>
HWY_NOINLINE void add_to_row(std::span<const FilteredView> group, const Footprint* footprints, float* row) {
  const Slices tag;
  const std::size_t lanes = hn::Lanes(tag);
  constexpr std::size_t run = std::max<std::size_t>(1, live_sums / Vectors);
  for (std::size_t column = 0; column < cpu_tile_side; column += run, row += run * batch_slices) {
    hn::Vec<Slices> sums[run * Vectors];
#pragma GCC unroll batch_slices
    for (std::size_t i = 0; i < run * Vectors; ++i) {
      sums[i] = hn::Load(tag, row + i / Vectors * batch_slices + i % Vectors * lanes);
    }
    for (std::size_t view = 0; view < group.size(); ++view) {
      const std::int32_t* offsets = footprints[view].offset + column;
      const float* weights = footprints[view].weight + column;
#pragma GCC unroll batch_slices
      for (std::size_t i = 0; i < run * Vectors; ++i) {
        const float* bin = group[view].bins + offsets[i / Vectors] + i % Vectors * lanes;
        const auto left = hn::Load(tag, bin);
        const auto rise = hn::Sub(hn::Load(tag, bin + batch_slices), left);
        sums[i] = hn::Add(sums[i], hn::MulAdd(hn::Set(tag, weights[i / Vectors]), rise, left));
      }
    }
#pragma GCC unroll batch_slices
    for (std::size_t i = 0; i < run * Vectors; ++i) {
      hn::Store(sums[i], tag, row + i / Vectors * batch_slices + i % Vectors * lanes);
    }
  }
}

void add_group(std::span<const FilteredView> group, const TilePlace& place, int slices, Tile& tile) {
  constexpr std::size_t lanes = hn::MaxLanes(Slices());
  const auto add = slices <= int{lanes} ? add_to_row<1> : add_to_row<batch_slices / lanes>;
  const auto columns = hn::Iota(Pixels(), 0);
  Footprint footprints[group_views];
  for (int row = 0; row < cpu_tile_side; ++row) {
    for (std::size_t view = 0; view < group.size(); ++view) {
      project_row(group[view], place, row, columns, footprints[view]);
    }
    add(group, footprints, tile.sums[row][0]);
  }
}

void back_project_tile(std::span<const FilteredView> views, const TilePlace& place, int slices, Tile& tile) {
  for (std::size_t first = 0; first < views.size(); first += group_views) {
    add_group(views.subspan(first, std::min<std::size_t>(group_views, views.size() - first)), place, slices,
              tile);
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
