// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/md/pictures/meshing/cpu_density.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/pictures/meshing/cpu_density.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::pictures::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, BRICK_POINTS>;
using Integers = hn::RebindToSigned<Floats>;
using Sums = hn::RebindToUnsigned<Floats>;
constexpr int row_lanes = hn::MaxLanes(Floats());

// A Gaussian's factors at the points along one edge of a brick. They are zero before `first` and from `end`
// on.
struct Factors {
  alignas(64) std::uint32_t values[BRICK_POINTS];
  int first;
  int end;
};

HWY_INLINE void find_factors(const Density& density, float first_point, float centre, float steps,
                             Factors& factors) {
  const Floats tag;
  const auto cutoff = hn::Set(tag, PROFILE_STEPS);
  factors.first = 0;
  factors.end = 0;
  for (int at = 0; at < BRICK_POINTS; at += row_lanes) {
    const auto points = hn::Add(hn::Set(tag, first_point + static_cast<float>(at)), hn::Iota(tag, 0));
    const auto step = hn::Mul(hn::Sub(points, hn::Set(tag, centre)), hn::Set(tag, steps));
    const auto index = hn::ConvertTo(Integers(), hn::Min(hn::Abs(step), cutoff));
    hn::Store(hn::GatherIndex(Sums(), density.profile.data(), index), Sums(), factors.values + at);
    factors.first += static_cast<int>(hn::CountTrue(tag, hn::Le(step, hn::Neg(cutoff))));
    factors.end += static_cast<int>(hn::CountTrue(tag, hn::Lt(step, cutoff)));
  }
}

void sum_brick(const Density& density, std::span<const Blob> blobs, const Point& first_point,
               BrickValues& values) {
  const Sums tag;
  values.fill(0);
  for (const Blob& blob : blobs) {
    Factors x;
    Factors y;
    Factors z;
    find_factors(density, first_point.x, blob.centre.x, blob.steps, x);
    find_factors(density, first_point.y, blob.centre.y, blob.steps, y);
    find_factors(density, first_point.z, blob.centre.z, blob.steps, z);
    for (std::ptrdiff_t row = y.first; row < y.end; ++row) {
      for (int column = 0; column < BRICK_POINTS; column += row_lanes) {
        const auto across = hn::ShiftRight<FACTOR_BITS>(
            hn::Mul(hn::Load(tag, x.values + column), hn::Set(tag, y.values[row])));
        for (std::ptrdiff_t layer = z.first; layer < z.end; ++layer) {
          std::uint32_t* const sums = &values[(layer * BRICK_POINTS + row) * BRICK_POINTS + column];
          const auto term = hn::Mul(across, hn::Set(tag, z.values[layer]));
          hn::StoreU(hn::Add(hn::LoadU(tag, sums), hn::ShiftRight<2 * FACTOR_BITS - DENSITY_BITS>(term)), tag,
                     sums);
        }
      }
    }
  }
}

void find_inside(const BrickValues& values, std::uint32_t level, InsideRows& rows) {
  const Sums tag;
  for (std::size_t row = 0; row < brick_rows; ++row) {
    unsigned inside = 0;
    for (int column = 0; column < BRICK_POINTS; column += row_lanes) {
      std::array<std::uint8_t, 8> bits{};
      const auto found = hn::LoadU(tag, &values[row * BRICK_POINTS + column]);
      hn::StoreMaskBits(tag, hn::Gt(found, hn::Set(tag, level)), bits.data());
      inside |= (bits[0] | bits[1] << 8) << column;
    }
    rows[row] = inside;
  }
}

// A vector holds vertices. Their weights are (1 - x / 16)¹⁶, which is near enough to exp(-x). Colours go by
// its fourth power, so that they meet in a narrow seam.
void shade_lanes(float cutoff_exponent, std::span<const Blob> blobs, std::span<Vertex> vertices) {
  constexpr float least_base = 0.5F;  // No weight is so small that it slows the processor.
  constexpr float least_weight = 1.0F / 65536;
  constexpr float own_normals_share = 1e-14F;
  const Floats tag;
  alignas(64) float lanes[7][row_lanes] = {};
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    lanes[0][i] = vertices[i].place.x;
    lanes[1][i] = vertices[i].place.y;
    lanes[2][i] = vertices[i].place.z;
  }
  const auto x = hn::Load(tag, lanes[0]);
  const auto y = hn::Load(tag, lanes[1]);
  const auto z = hn::Load(tag, lanes[2]);
  hn::Vec<Floats> sums[7];  // These are the normal, the colour and the colour's weight.
#pragma GCC unroll 7
  for (auto& sum : sums) sum = hn::Zero(tag);
  const float scale = cutoff_exponent / (16.0F * PROFILE_STEPS * PROFILE_STEPS);
  for (const Blob& blob : blobs) {
    const hn::Vec<Floats> gap[3] = {hn::Sub(x, hn::Set(tag, blob.centre.x)),
                                    hn::Sub(y, hn::Set(tag, blob.centre.y)),
                                    hn::Sub(z, hn::Set(tag, blob.centre.z))};
    const auto steepness = hn::Set(tag, scale * blob.steps * blob.steps);
    const auto squared =
        hn::Add(hn::Add(hn::Mul(gap[0], gap[0]), hn::Mul(gap[1], gap[1])), hn::Mul(gap[2], gap[2]));
    auto weight = hn::Max(hn::Sub(hn::Set(tag, 1), hn::Mul(squared, steepness)), hn::Set(tag, least_base));
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) weight = hn::Mul(weight, weight);
    const auto slope = hn::Mul(hn::Sub(weight, hn::Set(tag, least_weight)), steepness);
    weight = hn::Mul(weight, weight);
    weight = hn::Mul(weight, weight);
#pragma GCC unroll 3
    for (int i = 0; i < 3; ++i) {
      sums[i] = hn::Add(sums[i], hn::Mul(slope, gap[i]));
      const auto tint = hn::Set(tag, static_cast<float>(blob.colour >> (8 * i) & 0xff));
      sums[3 + i] = hn::Add(sums[3 + i], hn::Mul(weight, tint));
    }
    sums[6] = hn::Add(sums[6], weight);
  }
#pragma GCC unroll 7
  for (int i = 0; i < 7; ++i) hn::Store(sums[i], tag, lanes[i]);
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    auto& [across, up, out] = vertices[i].normal;
    across = lanes[0][i] + own_normals_share * across;
    up = lanes[1][i] + own_normals_share * up;
    out = lanes[2][i] + own_normals_share * out;
    const float shortening = 1 / std::sqrt(across * across + up * up + out * out);
    vertices[i].normal = {across * shortening, up * shortening, out * shortening};
    vertices[i].colour = 0xff000000;
    for (int channel = 0; channel < 3; ++channel) {
      const float value = lanes[3 + channel][i] / lanes[6][i];
      vertices[i].colour |= (static_cast<unsigned>(2 * value) + 1) / 2 << (8 * channel);
    }
  }
}

void shade_vertices(const Density& density, std::span<const Blob> blobs, std::span<Vertex> vertices) {
  for (std::size_t first = 0; first < vertices.size(); first += row_lanes) {
    shade_lanes(density.cutoff_exponent, blobs,
                vertices.subspan(first, std::min<std::size_t>(row_lanes, vertices.size() - first)));
  }
}

}  // namespace traygrid::md::pictures::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::pictures {

HWY_EXPORT(sum_brick);
HWY_EXPORT(find_inside);
HWY_EXPORT(shade_vertices);

void sum_brick(const Density& density, std::span<const Blob> blobs, const Point& first_point,
               BrickValues& values) {
  HWY_DYNAMIC_DISPATCH(sum_brick)(density, blobs, first_point, values);
}

void find_inside(const BrickValues& values, std::uint32_t level, InsideRows& rows) {
  HWY_DYNAMIC_DISPATCH(find_inside)(values, level, rows);
}

void shade_vertices(const Density& density, std::span<const Blob> blobs, std::span<Vertex> vertices) {
  HWY_DYNAMIC_DISPATCH(shade_vertices)(density, blobs, vertices);
}

}  // namespace traygrid::md::pictures
#endif
