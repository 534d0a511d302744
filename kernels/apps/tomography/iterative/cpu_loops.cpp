// Both directions of projection sample a line at evenly spaced positions. A vector takes as many of them as
// lie within one vector of the line, so two loads and two shuffles do the work of two gathers. That is fast
// for a lone slice, and faster where several share the positions and weights.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/tomography/iterative/cpu_loops.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/apps/tomography/iterative/constants.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/tomography/iterative/cpu_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::fbp::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr int lanes = hn::MaxLanes(FloatTag());
constexpr int band_lines = 16;   // They stay in the cache for all of a call's views.
constexpr int group_views = 16;  // Their bins stay in the cache for the whole tile.
constexpr std::int32_t fraction_mask = position_unit - 1;

// The first `count` lanes are `step` apart. The others repeat the last of them.
struct Comb {
  Comb() = default;
  Comb(std::int32_t step, int count) : lowest(std::min(0, (count - 1) * step)) {
    const IntTag tag;
    const Ints lane = hn::Min(hn::Iota(tag, 0), hn::Set(tag, count - 1));
    hn::Store(hn::Sub(hn::Mul(lane, hn::Set(tag, step)), hn::Set(tag, lowest)), tag, offsets);
  }

  // The lanes' positions from the whole pixel or bin under `position`, which is the lowest lane's.
  HWY_INLINE Ints at(std::int64_t position) const {
    const IntTag tag;
    return hn::Add(hn::Set(tag, static_cast<std::int32_t>(position & fraction_mask)), hn::Load(tag, offsets));
  }

  alignas(64) std::int32_t offsets[lanes];  // From the lowest lane.
  std::int32_t lowest;                      // From the first lane.
};

HWY_INLINE Floats fractions_of(Ints positions) {
  return hn::ConvertTo(FloatTag(), hn::And(positions, hn::Set(IntTag(), fraction_mask)));
}

// Whether vectors whose lowest lanes lie between these positions see any of a line.
HWY_INLINE bool touches(std::int64_t lowest, std::int64_t highest, int length) {
  return highest >> position_bits > -lanes - 1 && lowest >> position_bits < length;
}

template <int Slices>
HWY_INLINE void add_samples(const float* line, std::ptrdiff_t slice_pitch, Ints positions, Floats left,
                            Floats right, Floats (&sums)[Slices]) {
  const FloatTag tag;
  const auto places = hn::IndicesFromVec(tag, hn::ShiftRight<position_bits>(positions));
#pragma GCC unroll 4
  for (Floats& sum : sums) {
    const Floats before = hn::TableLookupLanes(hn::LoadU(tag, line), places);
    const Floats after = hn::TableLookupLanes(hn::LoadU(tag, line + 1), places);
    sum = hn::Add(sum, hn::MulAdd(right, after, hn::Mul(left, before)));
    line += slice_pitch;
  }
}

template <int Slices>
HWY_INLINE void load_sums(const float* stored, Floats (&sums)[Slices]) {
#pragma GCC unroll 4
  for (std::ptrdiff_t slice = 0; slice < Slices; ++slice)
    sums[slice] = hn::LoadU(FloatTag(), stored + slice * lanes);
}

template <int Slices>
HWY_INLINE void store_sums(const Floats (&sums)[Slices], float* stored) {
#pragma GCC unroll 4
  for (std::ptrdiff_t slice = 0; slice < Slices; ++slice)
    hn::StoreU(sums[slice], FloatTag(), stored + slice * lanes);
}

// Rays cross a line up to 1.42 pixels apart, so not all lanes have one.
HWY_INLINE int rays_in_vector(const ViewSteps& view) {
  return 1 + (lanes - 1) * position_unit / std::abs(view.ray_step);
}

// `stored` is [vector of rays][slice][lane].
template <int Slices>
void project_band(const PaddedLines& lines, Range band, const ViewSteps& view, int columns, float* stored) {
  const FloatTag tag;
  const int rays = rays_in_vector(view);
  const Comb comb(view.ray_step, rays);
  const std::int64_t start = view.first_pixel + comb.lowest + std::int64_t{band.first} * view.line_step;
  const std::int64_t drift = std::int64_t{band.size() - 1} * view.line_step;
  for (int ray = 0; ray < columns; ray += rays, stored += std::ptrdiff_t{Slices} * lanes) {
    std::int64_t position = start + std::int64_t{ray} * view.ray_step;
    if (!touches(std::min(position, position + drift), std::max(position, position + drift), lines.length))
      continue;
    Floats sums[Slices];
    load_sums(stored, sums);
    const float* line = lines.first + band.first * lines.line_pitch;
    for (int left = band.size(); left > 0; --left, line += lines.line_pitch, position += view.line_step) {
      const Ints positions = comb.at(position);
      const Floats fractions = fractions_of(positions);
      add_samples(line + (position >> position_bits), lines.slice_pitch, positions,
                  hn::Sub(hn::Set(tag, position_unit), fractions), fractions, sums);
    }
    store_sums(sums, stored);
  }
}

void store_view(const float* stored, std::ptrdiff_t vector_pitch, const ViewSteps& view,
                std::span<const float> gains, float* bins) {
  const std::size_t rays = rays_in_vector(view);
  const float scale = view.length / float{position_unit};
  for (std::size_t first = 0; first < gains.size(); first += rays, stored += vector_pitch) {
    for (std::size_t ray = first; ray < std::min(first + rays, gains.size()); ++ray)
      bins[ray] = stored[ray - first] * (scale * gains[ray]);
  }
}

void project(const PaddedLines& rows, const PaddedLines& columns, std::span<const ViewSteps> views,
             std::span<const float> gains, float* sinograms, std::size_t sinogram_pixels,
             std::vector<float>& scratch) {
  constexpr int fewest_rays = 1 + (lanes - 1) * 7 / 10;
  const auto add_band = rows.slices == 1 ? project_band<1> : project_band<sharing_slices>;
  const std::ptrdiff_t vector_pitch = std::ptrdiff_t{rows.slices} * lanes;
  const std::size_t view_pitch = (gains.size() / fewest_rays + 1) * vector_pitch;
  scratch.assign(views.size() * view_pitch, 0);
  for (const Range band : split({0, rows.length}, band_lines)) {
    for (std::size_t view = 0; view < views.size(); ++view)
      add_band(views[view].is_steep != 0 ? columns : rows, band, views[view], static_cast<int>(gains.size()),
               &scratch[view * view_pitch]);
  }
  for (std::size_t view = 0; view < views.size(); ++view) {
    for (std::ptrdiff_t slice = 0; slice < rows.slices; ++slice)
      store_view(&scratch[view * view_pitch + slice * lanes], vector_pitch, views[view], gains,
                 sinograms + slice * sinogram_pixels + view * gains.size());
  }
}

// One view as it falls on a tile.
struct TileView {
  Comb comb;
  std::int64_t start;  // The position of the lowest lane of the tile's first vector.
  const ViewSteps* steps;
  const float* bins;
};

// `stored` is [row][vector of pixels][slice][lane].
template <int Slices>
void back_project_group(std::span<const TileView> group, std::ptrdiff_t slice_pitch, float* stored) {
  const FloatTag tag;
  for (std::int64_t row = 0; row < cpu_tile_rows; ++row) {
    for (std::int64_t column = 0; column < cpu_tile_columns; column += lanes) {
      Floats sums[Slices];
      load_sums(stored, sums);
      for (const TileView& view : group) {
        const ViewSteps& steps = *view.steps;
        const std::int64_t position = view.start + row * steps.row_step + column * steps.column_step;
        const Ints positions = view.comb.at(position);
        const Floats fractions = fractions_of(positions);
        const Floats slope = hn::Set(tag, steps.slope);
        const Floats left = hn::NegMulAdd(slope, fractions, hn::Set(tag, steps.length));
        const Floats right = hn::MulAdd(slope, fractions, hn::Set(tag, steps.shortfall));
        add_samples(view.bins + (position >> position_bits), slice_pitch, positions,
                    hn::Max(left, hn::Zero(tag)), hn::Max(right, hn::Zero(tag)), sums);
      }
      store_sums(sums, stored);
      stored += std::ptrdiff_t{Slices} * lanes;
    }
  }
}

// `stored` is as above. The tile may hang over the slices' edges.
void store_tile(const float* stored, int count, int first_row, int first_column, float* slices, int side) {
  const std::ptrdiff_t slice_pixels = std::ptrdiff_t{side} * side;
  for (std::ptrdiff_t row = first_row; row < std::min(first_row + cpu_tile_rows, side); ++row) {
    for (int column = first_column; column < first_column + cpu_tile_columns; column += lanes) {
      for (int slice = 0; slice < count; ++slice, stored += lanes) {
        if (column < side)
          std::copy_n(stored, std::min(lanes, side - column),
                      slices + slice * slice_pixels + row * side + column);
      }
    }
  }
}

void back_project(const PaddedLines& sinograms, std::span<const ViewSteps> views, int row, int column,
                  float* slices, int side) {
  const auto add_group = sinograms.slices == 1 ? back_project_group<1> : back_project_group<sharing_slices>;
  alignas(64) float stored[cpu_tile_rows * cpu_tile_columns * sharing_slices];
  std::fill_n(stored, cpu_tile_rows * cpu_tile_columns * sinograms.slices, 0.0F);
  TileView group[group_views];
  std::size_t count = 0;
  const float* bins = sinograms.first;
  for (const ViewSteps& view : views) {
    const Comb comb(view.column_step, lanes);
    const std::int64_t start = view.first_bin + comb.lowest + std::int64_t{row} * view.row_step +
                               std::int64_t{column} * view.column_step;
    const std::int64_t down = std::int64_t{cpu_tile_rows - 1} * view.row_step;
    const std::int64_t across = std::int64_t{cpu_tile_columns - lanes} * view.column_step;
    const std::int64_t lowest = start + std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(across, 0);
    if (touches(lowest, lowest + std::abs(down) + std::abs(across), sinograms.length))
      group[count++] = {comb, start, &view, bins};
    if (count == group_views || &view == &views.back()) {
      add_group({group, count}, sinograms.slice_pitch, stored);
      count = 0;
    }
    bins += sinograms.line_pitch;
  }
  store_tile(stored, sinograms.slices, row, column, slices, side);
}

using OneTag = hn::CappedTag<float, 1>;

// Calls `work(tag, index)` for whole vectors, and then for each pixel that is left.
template <typename Work>
HWY_INLINE void for_each_vector(std::size_t first, std::size_t end, const Work& work) {
  for (; first + lanes <= end; first += lanes) work(FloatTag(), first);
  for (; first < end; ++first) work(OneTag(), first);
}

void combine(std::span<float> out, float a, const float* x, float b, const float* y) {
  for_each_vector(0, out.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto second = hn::Mul(hn::Set(tag, b), hn::LoadU(tag, y + i));
    hn::StoreU(hn::MulAdd(hn::Set(tag, a), hn::LoadU(tag, x + i), second), tag, &out[i]);
  });
}

void raise(std::span<float> out, float factor, const float* x) {
  for_each_vector(0, out.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto least = hn::MulAdd(hn::Set(tag, factor), hn::LoadU(tag, x + i), hn::Zero(tag));  // Never -0.
    hn::StoreU(hn::Max(hn::LoadU(tag, &out[i]), least), tag, &out[i]);
  });
}

void multiply(std::span<float> out, const float* x, const float* y) {
  for_each_vector(0, out.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    hn::StoreU(hn::Mul(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i)), tag, &out[i]);
  });
}

void add_products(std::span<float> sums, const float* x, const float* y) {
  for_each_vector(0, sums.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i), hn::LoadU(tag, &sums[i])), tag,
               &sums[i]);
  });
}

void add_gradient(std::span<float> across, float* down, float step, const float* x, const float* below,
                  float limit) {
  const auto add = [=](auto tag, std::size_t i, std::size_t right) HWY_ATTR {
    const auto here = hn::LoadU(tag, x + i);
    const auto steps = hn::Set(tag, step);
    const auto limits = hn::Set(tag, limit);
    const auto u = hn::MulAdd(steps, hn::Sub(hn::LoadU(tag, x + right), here), hn::LoadU(tag, &across[i]));
    const auto v = hn::MulAdd(steps, hn::Sub(hn::LoadU(tag, below + i), here), hn::LoadU(tag, down + i));
    const auto length = hn::Sqrt(hn::MulAdd(u, u, hn::Mul(v, v)));
    const auto share = hn::IfThenElse(hn::Gt(length, limits), hn::Div(limits, length), hn::Set(tag, 1.0F));
    hn::StoreU(hn::Mul(u, share), tag, &across[i]);
    hn::StoreU(hn::Mul(v, share), tag, down + i);
  };
  const std::size_t last = across.size() - 1;
  for_each_vector(0, last, [&](auto tag, std::size_t i) HWY_ATTR { add(tag, i, i + 1); });
  add(OneTag(), last, last);
}

void add_divergence(std::span<float> out, const float* across, const float* down, const float* above) {
  out[0] += across[0] + (down[0] - above[0]);
  for_each_vector(1, out.size(), [=](auto tag, std::size_t i) HWY_ATTR {
    const auto sideways = hn::Sub(hn::LoadU(tag, across + i), hn::LoadU(tag, across + i - 1));
    const auto downward = hn::Sub(hn::LoadU(tag, down + i), hn::LoadU(tag, above + i));
    hn::StoreU(hn::Add(hn::LoadU(tag, &out[i]), hn::Add(sideways, downward)), tag, &out[i]);
  });
}

}  // namespace

CpuLoops loops_of_target() {
  return {project, back_project, combine, raise, multiply, add_products, add_gradient, add_divergence};
}

}  // namespace traygrid::fbp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::fbp {

HWY_EXPORT(loops_of_target);

CpuLoops cpu_loops() { return HWY_DYNAMIC_DISPATCH(loops_of_target)(); }

}  // namespace traygrid::fbp
#endif
