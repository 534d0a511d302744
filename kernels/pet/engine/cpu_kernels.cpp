#include "kernels/pet/engine/cpu_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pet/engine/cpu_kernels.cpp"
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

constexpr int quad = 4;
constexpr hn::CappedTag<float, quad> quad_tag;
constexpr int quad_lanes = static_cast<int>(hn::MaxLanes(quad_tag));

// Where some rays cross a plane: in which cell, and how far into it.
struct Crossing {
  hn::Vec<WholeTag> cell;
  Floats along_u;
  Floats along_v;
};

HWY_INLINE Floats all(int value) { return hn::Set(tag, static_cast<float>(value)); }

HWY_INLINE auto meets(const RayPack& pack, int lane, Floats plane) {
  return hn::And(hn::Load(tag, pack.first + lane) <= plane, plane < hn::Load(tag, pack.end + lane));
}

// It never passes the border.
HWY_INLINE Floats position(const float* start, const float* slope, Floats plane, int size) {
  const Floats exact = hn::MulAdd(plane, hn::Load(tag, slope), hn::Load(tag, start));
  return hn::Min(hn::Max(exact, all(-1)), all(size));
}

HWY_INLINE Crossing crossing(const RayPack& pack, int lane, Floats plane, PlaneShape shape) {
  const Floats u = position(pack.u + lane, pack.du + lane, plane, shape.size_u);
  const Floats v = position(pack.v + lane, pack.dv + lane, plane, shape.size_v);
  const Floats column = hn::Floor(u);
  const Floats row = hn::Floor(v);
  const Floats cell = hn::MulAdd(row, all(shape.pitch()), column + all(shape.pitch() + 1));
  return {hn::ConvertTo(whole_tag, cell), u - column, v - row};
}

// Neighbours may differ by many orders of magnitude, so neither is subtracted from the other.
HWY_INLINE Floats blend(Floats low, Floats high, Floats fraction) {
  return hn::MulAdd(fraction, high, (all(1) - fraction) * low);
}

void sample_plane(const float* plane, PlaneShape shape, int index, std::span<RayPack> packs) {
  for (RayPack& pack : packs) {
    for (int lane = 0; lane < RayPack::lanes; lane += lanes) {
      const auto inside = meets(pack, lane, all(index));
      if (hn::AllFalse(tag, inside)) continue;
      const Crossing at = crossing(pack, lane, all(index), shape);
      const float* next_row = plane + shape.pitch();
      const Floats near =
          blend(hn::GatherIndex(tag, plane, at.cell), hn::GatherIndex(tag, plane + 1, at.cell), at.along_u);
      const Floats far = blend(hn::GatherIndex(tag, next_row, at.cell),
                               hn::GatherIndex(tag, next_row + 1, at.cell), at.along_u);
      const Floats sample = hn::IfThenElseZero(inside, blend(near, far, at.along_v));
      hn::Store(hn::Load(tag, pack.weight + lane) + sample, tag, pack.weight + lane);
    }
  }
}

HWY_INLINE void add_quad(const float* values, float* sums) {
  for (int i = 0; i < quad; i += quad_lanes)
    hn::StoreU(hn::LoadU(quad_tag, sums + i) + hn::LoadU(quad_tag, values + i), quad_tag, sums + i);
}

void spread_in_plane(std::span<const RayPack> packs, PlaneShape shape, int index, float* corners) {
  alignas(64) std::int32_t cells[lanes];
  alignas(64) float shares[lanes][quad];
  for (const RayPack& pack : packs) {
    for (int lane = 0; lane < RayPack::lanes; lane += lanes) {
      const auto inside = meets(pack, lane, all(index));
      if (hn::AllFalse(tag, inside)) continue;
      const Crossing at = crossing(pack, lane, all(index), shape);
      const Floats whole =
          hn::IfThenElseZero(inside, hn::Load(tag, pack.weight + lane) * hn::Load(tag, pack.step_mm + lane));
      const Floats near = whole * (all(1) - at.along_v);
      const Floats far = whole * at.along_v;
      const Floats before_u = all(1) - at.along_u;
      hn::StoreInterleaved4(near * before_u, near * at.along_u, far * before_u, far * at.along_u, tag,
                            &shares[0][0]);
      hn::Store(at.cell, whole_tag, cells);
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) add_quad(shares[i], corners + std::ptrdiff_t{quad} * cells[i]);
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

void sample_plane(const float* plane, PlaneShape shape, int index, std::span<RayPack> packs) {
  HWY_DYNAMIC_DISPATCH(sample_plane)(plane, shape, index, packs);
}

void spread_in_plane(std::span<const RayPack> packs, PlaneShape shape, int index, float* corners) {
  HWY_DYNAMIC_DISPATCH(spread_in_plane)(packs, shape, index, corners);
}

void add_scaled(const float* values, float factor, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(values, factor, sums);
}

}  // namespace traygrid::pet::cpu
#endif
