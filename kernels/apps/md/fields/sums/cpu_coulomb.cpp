// values[plane][row][column] = Σ weight / r
//
// A vector holds several terms. A run of columns shares their distances across the row, and keeps its sums in
// registers for a chunk of terms, which stays in the first-level cache for the whole row.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include <vector>

#include "kernels/apps/md/fields/sums/cpu_sums.hpp"
#include "kernels/devices/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/fields/sums/cpu_coulomb.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::fields::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t bundle_terms = 16;
constexpr std::size_t chunk_bundles = 64;
constexpr int run_columns = 8;

using Terms = hn::CappedTag<float, bundle_terms>;

struct alignas(64) Bundle {
  float center[3][bundle_terms];
  float weight[bundle_terms];  // Zero beyond the last term.
};

std::vector<Bundle> bundle(std::span<const PlacedTerm> terms) {
  std::vector<Bundle> bundles((terms.size() + bundle_terms - 1) / bundle_terms);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Bundle& bundle = bundles[i / bundle_terms];
    for (int axis = 0; axis < 3; ++axis) bundle.center[axis][i % bundle_terms] = terms[i].center[axis];
    bundle.weight[i % bundle_terms] = terms[i].weight;
  }
  return bundles;
}

// Adds to the first `count` values of the run that starts at `point`.
HWY_INLINE void add_to_run(std::span<const Bundle> chunk, const std::array<int, 3>& point, float contact,
                           float* values, int count) {
  const Terms tag;
  const auto least = hn::Set(tag, contact * contact);
  hn::Vec<Terms> sums[run_columns];
#pragma GCC unroll run_columns
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (const Bundle& bundle : chunk) {
    for (std::size_t lane = 0; lane < bundle_terms; lane += hn::Lanes(tag)) {
      const auto plane =
          hn::Sub(hn::Set(tag, static_cast<float>(point[0])), hn::Load(tag, bundle.center[0] + lane));
      const auto row =
          hn::Sub(hn::Set(tag, static_cast<float>(point[1])), hn::Load(tag, bundle.center[1] + lane));
      const auto start =
          hn::Sub(hn::Set(tag, static_cast<float>(point[2])), hn::Load(tag, bundle.center[2] + lane));
      const auto across = hn::MulAdd(plane, plane, hn::Mul(row, row));
      const auto weight = hn::Load(tag, bundle.weight + lane);
#pragma GCC unroll run_columns
      for (int i = 0; i < run_columns; ++i) {
        const auto along = hn::Add(start, hn::Set(tag, static_cast<float>(i)));
        const auto squared = hn::MulAdd(along, along, across);
        const auto guess = hn::IfThenElseZero(hn::Gt(squared, least), hn::ApproximateReciprocalSqrt(squared));
        // One step of Newton's method: 2 / r = guess (3 - r² guess²).
        const auto correction = hn::NegMulAdd(hn::Mul(squared, guess), guess, hn::Set(tag, 3));
        sums[i] = hn::MulAdd(hn::Mul(weight, guess), correction, sums[i]);
      }
    }
  }
#pragma GCC unroll run_columns
  for (int i = 0; i < run_columns; ++i) {
    if (i < count) values[i] += hn::GetLane(hn::SumOfLanes(tag, sums[i])) / 2;
  }
}

// `first` is the row's first point.
void sum_row(std::span<const Bundle> bundles, const std::array<int, 3>& first, float contact,
             std::span<float> row) {
  std::ranges::fill(row, 0.0F);
  const int columns = static_cast<int>(row.size());
  for (std::size_t done = 0; done < bundles.size(); done += chunk_bundles) {
    const auto chunk = bundles.subspan(done, std::min(chunk_bundles, bundles.size() - done));
    for (int column = 0; column < columns; column += run_columns)
      add_to_run(chunk, {first[0], first[1], first[2] + column}, contact, &row[column], columns - column);
  }
}

void sum_coulomb(std::span<const PlacedTerm> terms, const Patch& patch, float contact,
                 std::span<float> values, int threads) {
  const std::vector<Bundle> bundles = bundle(terms);
  const int rows = patch.size[1];
  const std::size_t columns = patch.size[2];
  parallel_for(threads, patch.size[0] * rows, [&](int line, int /*thread*/) {
    sum_row(bundles, {patch.first[0] + line / rows, patch.first[1] + line % rows, patch.first[2]}, contact,
            values.subspan(line * columns, columns));
  });
}

}  // namespace traygrid::md::fields::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::fields {

HWY_EXPORT(sum_coulomb);

void sum_coulomb(std::span<const PlacedTerm> terms, const Patch& patch, float contact,
                 std::span<float> values, int threads) {
  HWY_DYNAMIC_DISPATCH(sum_coulomb)(terms, patch, contact, values, threads);
}

}  // namespace traygrid::md::fields
#endif
