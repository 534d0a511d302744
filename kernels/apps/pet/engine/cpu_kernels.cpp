#include "kernels/apps/pet/engine/cpu_kernels.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/pet/engine/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::pet::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, RayPack::lanes>;
using WholeTag = hn::RebindToSigned<Tag>;
using Floats = hn::Vec<Tag>;
constexpr Tag tag;
constexpr WholeTag whole_tag;
constexpr int lanes = static_cast<int>(hn::MaxLanes(tag));

using QuadTag = hn::CappedTag<float, quad>;
constexpr QuadTag quad_tag;
constexpr int quad_lanes = static_cast<int>(hn::MaxLanes(quad_tag));

constexpr std::size_t line_floats = 16;  // Of the cache.

// Where a vector of rays crosses a plane: the cells, and each one's shares in the four corners.
struct Crossings {
  alignas(64) float shares[lanes][quad];
  alignas(64) std::int32_t cells[lanes];
};

HWY_INLINE Floats all(int value) { return hn::Set(tag, static_cast<float>(value)); }
HWY_INLINE auto load_quad(const float* values) { return hn::LoadU(quad_tag, values); }
HWY_INLINE void store_quad(hn::Vec<QuadTag> vector, float* values) { hn::StoreU(vector, quad_tag, values); }

// It never passes the border.
HWY_INLINE Floats position(const float* start, const float* slope, Floats plane, int size) {
  const Floats exact = hn::MulAdd(plane, hn::Load(tag, slope), hn::Load(tag, start));
  return hn::Min(hn::Max(exact, all(-1)), all(size));
}

// exp(-sigmas² / 2), as the 16th power of a short series. Up to four sigmas it is off by less than 1e-6.
HWY_INLINE Floats gaussian(Floats sigmas) {
  const Floats x = sigmas * sigmas * hn::Set(tag, -1.0F / 32);
  Floats sum = hn::Set(tag, 1.0F / 120);
  for (const float term : {1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    sum = hn::MulAdd(sum, x, hn::Set(tag, term));
  for (int squarings = 0; squarings < 4; ++squarings) sum = sum * sum;
  return sum;
}

// A ray's shares add up to its `amount`, times what its time of flight gives the plane, or to zero if it does
// not reach the plane. False if none does.
HWY_INLINE bool find_crossings(const RayPacks& rays, const RayPack& pack, int lane, PlaneShape shape,
                               Floats plane, Floats amount, Crossings& crossings) {
  const auto reaches =
      hn::And(hn::Load(tag, pack.first + lane) <= plane, plane < hn::Load(tag, pack.end + lane));
  if (hn::AllFalse(tag, reaches)) return false;
  const Floats u = position(pack.u + lane, pack.du + lane, plane, shape.size_u);
  const Floats v = position(pack.v + lane, pack.dv + lane, plane, shape.size_v);
  const Floats column = hn::Floor(u);
  const Floats row = hn::Floor(v);
  const Floats cell = hn::MulAdd(row, all(shape.pitch()), column + all(shape.pitch() + 1));
  hn::Store(hn::ConvertTo(whole_tag, cell), whole_tag, crossings.cells);

  const Floats step_mm = hn::Load(tag, pack.step_mm + lane);
  if (!rays.first_sigmas.empty()) {
    const float* first_sigmas = &rays.first_sigmas[(&pack - rays.packs.data()) * RayPack::lanes + lane];
    const Floats walked_mm =
        hn::IfThenElseZero(reaches, (plane - hn::Load(tag, pack.first + lane)) * step_mm);
    amount = amount *
             gaussian(hn::MulAdd(walked_mm, hn::Set(tag, rays.sigmas_per_mm), hn::LoadU(tag, first_sigmas)));
  }
  const Floats whole = hn::IfThenElseZero(reaches, amount * step_mm);
  const Floats right = whole * (u - column);
  const Floats left = whole * (all(1) - (u - column));
  const Floats far = v - row;
  const Floats near = all(1) - far;
  hn::StoreInterleaved4(left * near, left * far, right * near, right * far, tag, &crossings.shares[0][0]);
  return true;
}

void sample_plane(const float* pairs, PlaneShape shape, int index, const RayPacks& rays, float* integrals) {
  Crossings at;
  const float* ahead = pairs + 2 * shape.cells();
  const std::size_t lines_ahead =
      std::min<std::size_t>(2 * shape.cells() / line_floats / rays.packs.size(), RayPack::lanes);
  for (const RayPack& pack : rays.packs) {
    for (std::size_t line = 0; line < lines_ahead; ++line, ahead += line_floats) hwy::Prefetch(ahead);
    for (int lane = 0; lane < RayPack::lanes; lane += lanes, integrals += std::ptrdiff_t{quad} * lanes) {
      if (!find_crossings(rays, pack, lane, shape, all(index), all(1), at)) continue;
#pragma GCC unroll 16
      for (std::ptrdiff_t ray = 0; ray < lanes; ++ray) {
        const float* voxels = pairs + std::ptrdiff_t{2} * at.cells[ray];
        float* sums = integrals + quad * ray;
        for (int i = 0; i < quad; i += quad_lanes)
          store_quad(hn::MulAdd(load_quad(at.shares[ray] + i), load_quad(voxels + i), load_quad(sums + i)),
                     sums + i);
      }
    }
  }
}

void spread_in_plane(const RayPacks& rays, PlaneShape shape, int index, float* corners) {
  Crossings at;
  for (const RayPack& pack : rays.packs) {
    for (int lane = 0; lane < RayPack::lanes; lane += lanes) {
      if (!find_crossings(rays, pack, lane, shape, all(index), hn::Load(tag, pack.weight + lane), at))
        continue;
#pragma GCC unroll 16
      for (int ray = 0; ray < lanes; ++ray) {
        float* sums = corners + std::ptrdiff_t{quad} * at.cells[ray];
        for (int i = 0; i < quad; i += quad_lanes)
          store_quad(load_quad(at.shares[ray] + i) + load_quad(sums + i), sums + i);
      }
    }
  }
}

void add_scaled(const float* values, float factor, std::span<float> sums) {
  std::size_t i = 0;
  for (; i + lanes <= sums.size(); i += lanes) {
    const Floats sum = hn::MulAdd(hn::Set(tag, factor), hn::LoadU(tag, values + i), hn::LoadU(tag, &sums[i]));
    hn::StoreU(sum, tag, &sums[i]);
  }
  for (; i < sums.size(); ++i) sums[i] += factor * values[i];
}

}  // namespace traygrid::pet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::pet::cpu {

HWY_EXPORT(sample_plane);
HWY_EXPORT(spread_in_plane);
HWY_EXPORT(add_scaled);

void sample_plane(const float* pairs, PlaneShape shape, int index, const RayPacks& rays, float* integrals) {
  HWY_DYNAMIC_DISPATCH(sample_plane)(pairs, shape, index, rays, integrals);
}

void spread_in_plane(const RayPacks& rays, PlaneShape shape, int index, float* corners) {
  HWY_DYNAMIC_DISPATCH(spread_in_plane)(rays, shape, index, corners);
}

void add_scaled(const float* values, float factor, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(values, factor, sums);
}

}  // namespace traygrid::pet::cpu
#endif
