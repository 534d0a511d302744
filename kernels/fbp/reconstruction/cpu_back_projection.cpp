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
constexpr int run_pixels = 8;

// Where each pixel of one row of the tile falls in one view.
struct alignas(64) Footprint {
  std::int32_t offset[cpu_tile_side];  // i * batch_slices
  float weight[cpu_tile_side];         // w
};

HWY_INLINE void project_row(const FilteredView& view, const TilePlace& place, int row, Footprint& footprint) {
  const hn::CappedTag<float, cpu_tile_side> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  // Single precision is too coarse for a whole detector, so it measures only from a bin just below the row's.
  const double start = place.axis_bin + place.x * view.cosine - (place.y + row) * view.sine;
  const int base = static_cast<int>(start) - cpu_tile_side;
  const auto from_base = hn::Set(floats, static_cast<float>(start - base));
  const auto step = hn::Set(floats, static_cast<float>(view.cosine));
  for (std::size_t column = 0; column < cpu_tile_side; column += hn::Lanes(floats)) {
    const auto position = hn::MulAdd(hn::Iota(floats, static_cast<float>(column)), step, from_base);
    const auto whole = hn::ConvertTo(ints, position);
    const auto offset = hn::Mul(hn::Add(whole, hn::Set(ints, base)), hn::Set(ints, batch_slices));
    hn::Store(offset, ints, footprint.offset + column);
    hn::Store(hn::Sub(position, hn::ConvertTo(floats, whole)), floats, footprint.weight + column);
  }
}

using Slices = hn::CappedTag<float, batch_slices>;

// Adds a group of views to the run of pixels from `column`, for one vector of slices from `slice`.
HWY_INLINE void add_to_run(std::span<const FilteredView> group, const Footprint* footprints, int column,
                           int slice, float (*row)[batch_slices]) {
  const Slices tag;
  hn::Vec<Slices> sums[run_pixels];
#pragma GCC unroll run_pixels
  for (int i = 0; i < run_pixels; ++i) sums[i] = hn::Load(tag, row[column + i] + slice);
  for (std::size_t view = 0; view < group.size(); ++view) {
    const float* bins = group[view].bins + slice;
#pragma GCC unroll run_pixels
    for (int i = 0; i < run_pixels; ++i) {
      const float* bin = bins + footprints[view].offset[column + i];
      const auto weight = hn::Set(tag, footprints[view].weight[column + i]);
      sums[i] = hn::MulAdd(hn::Sub(hn::Set(tag, 1), weight), hn::Load(tag, bin), sums[i]);
      sums[i] = hn::MulAdd(weight, hn::Load(tag, bin + batch_slices), sums[i]);
    }
  }
#pragma GCC unroll run_pixels
  for (int i = 0; i < run_pixels; ++i) hn::Store(sums[i], tag, row[column + i] + slice);
}

void add_group(std::span<const FilteredView> group, const TilePlace& place, int slices, Tile& tile) {
  const auto lanes = static_cast<int>(hn::Lanes(Slices()));
  Footprint footprints[group_views];
  for (int row = 0; row < cpu_tile_side; ++row) {
    for (std::size_t view = 0; view < group.size(); ++view)
      project_row(group[view], place, row, footprints[view]);
    for (int column = 0; column < cpu_tile_side; column += run_pixels) {
      for (int slice = 0; slice < slices; slice += lanes)
        add_to_run(group, footprints, column, slice, tile.sums[row]);
    }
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
