// The near part is summed in tubes of 4 planes by 4 rows, which run along all columns. A vector holds a
// tube's points in one column, and each charge visits only the columns that it reaches.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/md/fields/multilevel/cpu_loops.hpp"

#include <vector>

#include "kernels/apps/md/fields/multilevel/near_charges.hpp"
#include "kernels/devices/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/fields/multilevel/cpu_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::fields::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int tube_side = 4;
constexpr int tube_points = tube_side * tube_side;

using TubeLanes = hn::CappedTag<float, tube_points>;

struct alignas(64) Section {
  float values[tube_points];  // [plane][row]
};

constexpr Section section_planes{{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}};
constexpr Section section_rows{{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3}};

// Gives cutoff × erf(3 r / cutoff) / r, where `depth` is 1 - r² / cutoff².
HWY_INLINE hn::Vec<TubeLanes> smooth_part(hn::Vec<TubeLanes> depth) {
  constexpr float coefficients[smooth_terms] = {SMOOTH_COEFFICIENTS};
  auto sum = hn::Set(TubeLanes(), coefficients[0]);
#pragma GCC unroll smooth_terms
  for (int i = 1; i < smooth_terms; ++i) sum = hn::MulAdd(sum, depth, hn::Set(TubeLanes(), coefficients[i]));
  return sum;
}

// `gap` leads from the charge to the first point of the first section.
HWY_INLINE void add_near_charge(const Position& gap, float weight, float cutoff, float contact,
                                std::span<Section> sections) {
  const TubeLanes tag;
  const auto one = hn::Set(tag, 1);
  const auto least = hn::Set(tag, contact * contact);
  const auto most = hn::Set(tag, cutoff * cutoff);
  const auto inverse_most = hn::Set(tag, 1 / (cutoff * cutoff));
  const auto smooth_scale = hn::Set(tag, 2 / cutoff);
  const auto half_weight = hn::Set(tag, weight / 2);
  for (std::size_t lane = 0; lane < tube_points; lane += hn::Lanes(tag)) {
    const auto row = hn::Add(hn::Set(tag, gap[1]), hn::Load(tag, section_rows.values + lane));
    const auto plane = hn::Add(hn::Set(tag, gap[2]), hn::Load(tag, section_planes.values + lane));
    const auto across = hn::MulAdd(plane, plane, hn::Mul(row, row));
    auto along = hn::Set(tag, gap[0]);
    for (Section& section : sections) {
      const auto squared = hn::Min(hn::MulAdd(along, along, across), most);
      const auto guess = hn::IfThenElseZero(hn::Gt(squared, least), hn::ApproximateReciprocalSqrt(squared));
      // One step of Newton's method: 2 / r = guess (3 - r² guess²).
      const auto whole = hn::Mul(guess, hn::NegMulAdd(hn::Mul(squared, guess), guess, hn::Set(tag, 3)));
      const auto part =
          hn::NegMulAdd(smooth_scale, smooth_part(hn::NegMulAdd(squared, inverse_most, one)), whole);
      float* sums = section.values + lane;
      hn::Store(hn::MulAdd(half_weight, part, hn::Load(tag, sums)), tag, sums);
      along = hn::Add(along, one);
    }
  }
}

// `corner` is the tube's first point.
void sum_tube(const NearCharges& charges, Position corner, float contact, std::span<Section> sections,
              std::span<const Neighbour> stretch) {
  constexpr float half = (tube_side - 1) / 2.0F;
  const auto beside = [](float gap) {
    const float beyond = std::abs(gap + half) - half;
    return (beyond + std::abs(beyond)) / 2;  // std::max would become a branch.
  };
  const float cutoff = charges.cutoff;
  const auto columns = static_cast<int>(sections.size());
  for (const Neighbour& charge : stretch) {
    const float row = beside(corner[1] - charge.y);
    const float plane = beside(corner[2] - charge.z);
    const float left = cutoff * cutoff - row * row - plane * plane;
    if (left <= 0) continue;
    const float chord = std::sqrt(left);
    const int first = std::max(static_cast<int>(charge.x - corner[0] - chord + 1), 0);
    const int end = std::min(static_cast<int>(charge.x - corner[0] + chord + 1), columns);
    if (first >= end) continue;
    add_near_charge(
        {corner[0] + static_cast<float>(first) - charge.x, corner[1] - charge.y, corner[2] - charge.z},
        charges.weights[charge.atom], cutoff, contact, sections.subspan(first, end - first));
  }
}

void sum_near_coulomb(const NearCharges& charges, const Patch& patch, float contact, std::span<float> values,
                      int threads) {
  const int planes = patch.size[0];
  const int rows = patch.size[1];
  const std::size_t columns = patch.size[2];
  const int tubes_across = divide_up(rows, tube_side);
  parallel_for(threads, divide_up(planes, tube_side) * tubes_across, [&](int tube, int /*thread*/) {
    const int first_plane = tube / tubes_across * tube_side;
    const int first_row = tube % tubes_across * tube_side;
    const Vector corner{1.0 * patch.first[2], 1.0 * (patch.first[1] + first_row),
                        1.0 * (patch.first[0] + first_plane)};
    const Vector extent{patch.size[2] - 1.0, tube_side - 1, tube_side - 1};
    std::vector<Section> sections(columns);
    charges.search.for_each_stretch(to_position(corner), to_position(plus(corner, extent)),
                                    [&](std::span<const Neighbour> stretch) {
                                      sum_tube(charges, to_position(corner), contact, sections, stretch);
                                    });
    for (int point = 0; point < tube_points; ++point) {
      const int plane = first_plane + point / tube_side;
      const int row = first_row + point % tube_side;
      if (plane >= planes || row >= rows) continue;
      float* line = &values[(plane * rows + row) * columns];
      for (std::size_t column = 0; column < columns; ++column) line[column] = sections[column].values[point];
    }
  });
}

void add_weighted_rows(std::span<const float> weights, const float* rows, std::size_t stride,
                       std::span<float> sums) {
  float* const into = sums.data();
  for (const float weight : weights) {
#pragma omp simd
    for (std::size_t i = 0; i < sums.size(); ++i) into[i] += weight * rows[i];
    rows += stride;
  }
}

}  // namespace traygrid::md::fields::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::fields {

HWY_EXPORT(sum_near_coulomb);
HWY_EXPORT(add_weighted_rows);

void sum_near_coulomb(const NearCharges& charges, const Patch& patch, float contact, std::span<float> values,
                      int threads) {
  HWY_DYNAMIC_DISPATCH(sum_near_coulomb)(charges, patch, contact, values, threads);
}

void add_weighted_rows(std::span<const float> weights, const float* rows, std::size_t stride,
                       std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(add_weighted_rows)(weights, rows, stride, sums);
}

}  // namespace traygrid::md::fields
#endif
