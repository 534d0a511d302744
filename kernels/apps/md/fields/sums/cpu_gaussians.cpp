// values[plane][row][column] = Σ weight f(plane) f(row) f(column), with f = u^power exp(-u²).
//
// The patch is cut into bricks. The terms that reach a brick have their three factors tabulated, a chunk at a
// time. Each plane of the brick is then a product of two matrices: (rows x terms) (terms x columns).
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include <cstring>

#include "kernels/apps/md/fields/sums/bricks.hpp"
#include "kernels/apps/md/fields/sums/cpu_sums.hpp"
#include "kernels/devices/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/fields/sums/cpu_gaussians.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h:
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::fields::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int chunk_terms = 64;

// The sums of a tile stay in registers.
constexpr int tile_rows = 4;
constexpr int tile_vectors = 2;

// Smaller factors count as zero, so that the product of two is never subnormal, which is slow.
constexpr float least_factor = 2e-19F;

using Points = hn::CappedTag<float, brick_side>;

struct alignas(64) Brick {
  float planes[chunk_terms][brick_side];
  float rows[chunk_terms][brick_side];
  float columns[chunk_terms][brick_columns];
  float lines[chunk_terms][brick_side];  // weight f(plane) f(row), for the plane in hand.
  float sums[brick_side][brick_side][brick_columns];
  float weights[chunk_terms];
};

HWY_INLINE hn::Vec<Points> flush_small(hn::Vec<Points> factor) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(factor), hn::Set(Points(), least_factor)), factor);
}

void tabulate(const PlacedTerm& term, int axis, int first, std::span<float> factors) {
  const Points tag;
  const auto farthest = hn::Set(tag, GAUSSIAN_REACH + 1);
  for (std::size_t i = 0; i < factors.size(); i += hn::Lanes(tag)) {
    const auto offset = hn::Sub(hn::Iota(tag, first + static_cast<int>(i)), hn::Set(tag, term.center[axis]));
    const auto u = hn::Clamp(hn::Mul(offset, hn::Set(tag, term.scale)), hn::Neg(farthest), farthest);
    auto factor = hn::Exp(tag, hn::Neg(hn::Mul(u, u)));
    for (int power = static_cast<int>(term.powers[axis]); power > 0; --power) factor = hn::Mul(factor, u);
    hn::Store(flush_small(hn::IfThenElseZero(hn::Lt(hn::Abs(u), farthest), factor)), tag, &factors[i]);
  }
}

HWY_INLINE void add_to_tile(Brick& brick, int terms, int plane, int row, std::size_t column) {
  const Points tag;
  const std::size_t lanes = hn::Lanes(tag);
  hn::Vec<Points> sums[tile_rows * tile_vectors];
#pragma GCC unroll 8
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (int term = 0; term < terms; ++term) {
#pragma GCC unroll 8
    for (int i = 0; i < tile_rows * tile_vectors; ++i) {
      const auto along = hn::Load(tag, &brick.columns[term][column + i % tile_vectors * lanes]);
      sums[i] = hn::MulAdd(hn::Set(tag, brick.lines[term][row + i / tile_vectors]), along, sums[i]);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < tile_rows * tile_vectors; ++i) {
    float* const total = &brick.sums[plane][row + i / tile_vectors][column + i % tile_vectors * lanes];
    hn::Store(hn::Add(hn::Load(tag, total), sums[i]), tag, total);
  }
}

void add_to_plane(Brick& brick, int terms, int plane, const Patch& place) {
  const Points tag;
  for (int term = 0; term < terms; ++term) {
    const float factor = brick.weights[term] * brick.planes[term][plane];
    const auto weight = flush_small(hn::Set(tag, factor));
    for (std::size_t row = 0; row < brick_side; row += hn::Lanes(tag))
      hn::Store(flush_small(hn::Mul(weight, hn::Load(tag, &brick.rows[term][row]))), tag,
                &brick.lines[term][row]);
  }
  for (int row = 0; row < place.size[1]; row += tile_rows) {
    for (int column = 0; column < place.size[2]; column += static_cast<int>(tile_vectors * hn::Lanes(tag)))
      add_to_tile(brick, terms, plane, row, column);
  }
}

void sum_brick(std::span<const PlacedTerm> terms, const Patch& place, Brick& brick) {
  std::memset(brick.sums, 0, sizeof brick.sums);
  for (auto term = terms.begin(); term != terms.end();) {
    int count = 0;
    for (; term != terms.end() && count < chunk_terms; ++term) {
      tabulate(*term, 0, place.first[0], brick.planes[count]);
      tabulate(*term, 1, place.first[1], brick.rows[count]);
      tabulate(*term, 2, place.first[2], brick.columns[count]);
      brick.weights[count++] = term->weight;
    }
    for (int plane = 0; plane < place.size[0]; ++plane) add_to_plane(brick, count, plane, place);
  }
}

void sum_gaussians(std::span<const PlacedTerm> terms, const Patch& patch, std::span<float> values,
                   int threads) {
  const Bricks bricks(terms, patch, threads);
  parallel_for(threads, bricks.count(), [&](int index, int /*thread*/) {
    const Patch place = bricks.place(index);
    Brick brick;
    sum_brick(bricks.terms_of(index), place, brick);
    const std::size_t plane = place.first[0] - patch.first[0];
    const std::size_t row = place.first[1] - patch.first[1];
    for (int i = 0; i < place.size[0]; ++i) {
      for (int j = 0; j < place.size[1]; ++j) {
        const std::size_t line = (plane + i) * patch.size[1] + row + j;
        std::copy_n(brick.sums[i][j], place.size[2],
                    &values[line * patch.size[2] + (place.first[2] - patch.first[2])]);
      }
    }
  });
}

}  // namespace traygrid::md::fields::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::fields {

HWY_EXPORT(sum_gaussians);

void sum_gaussians(std::span<const PlacedTerm> terms, const Patch& patch, std::span<float> values,
                   int threads) {
  HWY_DYNAMIC_DISPATCH(sum_gaussians)(terms, patch, values, threads);
}

}  // namespace traygrid::md::fields
#endif
