// Compiles rays.h for vectors, whose lanes are a small block of pixels. Their arithmetic is the compiler's
// own.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/md/pictures/tracing/cpu_rays.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/pictures/tracing/cpu_rays.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define FUNCTION HWY_INLINE
#define GLOBAL
#define NO_UNROLL

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::pictures::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Rays = hn::CappedTag<float, 16>;
constexpr int ray_lanes = hn::MaxLanes(Rays());
constexpr int block_columns = std::min(ray_lanes, ray_lanes > 4 ? 4 : 2);
constexpr int block_rows = ray_lanes / block_columns;

using Real [[gnu::vector_size(ray_lanes * sizeof(float))]] = float;

FUNCTION hn::Vec<Rays> lanes_of(Real real) { return __builtin_bit_cast(hn::Vec<Rays>, real); }
FUNCTION Real real_of(hn::Vec<Rays> lanes) { return __builtin_bit_cast(Real, lanes); }

FUNCTION Real spread(float value) { return real_of(hn::Set(Rays(), value)); }
FUNCTION bool any_below(Real one, Real other) {
  return !hn::AllFalse(Rays(), hn::Lt(lanes_of(one), lanes_of(other)));
}
FUNCTION Real fmin(Real one, Real other) { return real_of(hn::Min(lanes_of(one), lanes_of(other))); }
FUNCTION Real fmax(Real one, Real other) { return real_of(hn::Max(lanes_of(one), lanes_of(other))); }
FUNCTION Real sqrt(Real real) { return real_of(hn::Sqrt(lanes_of(real))); }

#include "kernels/apps/md/pictures/tracing/rays.h"

void trace_rows(const Scenery& scenery, const View& view, std::span<const Point> pattern, int first_row,
                std::span<std::uint32_t> pixels) {
  const Shapes shapes{scenery.nodes.data(), scenery.balls.data(), scenery.vertices.data(),
                      scenery.corners.data(), view.has_triangles};
  Real across{};
  Real down{};
  for (int lane = 0; lane < ray_lanes; ++lane) {
    const auto [row, column] = std::div(lane, block_columns);
    across[lane] = static_cast<float>(column);
    down[lane] = static_cast<float>(row);
  }
  for (int left = 0; left < view.columns; left += block_columns) {
    for (int top = first_row; top < std::min(first_row + TILE_PIXELS, view.rows); top += block_rows) {
      const auto [colour, opacity] = trace_pixel(
          shapes, view, pattern.data(), across + static_cast<float>(left), down + static_cast<float>(top));
      for (int lane = 0; lane < ray_lanes; ++lane) {
        const int column = left + lane % block_columns;
        const int row = top + lane / block_columns;
        if (column < view.columns && row < view.rows)
          pixels[row * view.columns + column] =
              bytes_of(colour.x[lane], colour.y[lane], colour.z[lane], opacity[lane]);
      }
    }
  }
}

}  // namespace traygrid::md::pictures::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::pictures {

HWY_EXPORT(trace_rows);

void trace_rows(const Scenery& scenery, const View& view, std::span<const Point> pattern, int first_row,
                std::span<std::uint32_t> pixels) {
  HWY_DYNAMIC_DISPATCH(trace_rows)(scenery, view, pattern, first_row, pixels);
}

}  // namespace traygrid::md::pictures
#endif
