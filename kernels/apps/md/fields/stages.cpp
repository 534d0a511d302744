#include "kernels/apps/md/fields/stages.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/multilevel/multilevel.hpp"
#include "kernels/apps/md/fields/slab_sums.hpp"
#include "kernels/devices/stretches.hpp"
#include "kernels/kit/built_in.hpp"

namespace traygrid::md::fields {
namespace {

RawVector<float> sum_squares(SlabSums& sums, std::span<const Term> terms, std::size_t points, int threads) {
  std::vector<std::span<const Term>> groups;
  while (!terms.empty()) {
    const auto end =
        std::ranges::find_if(terms, [&](const Term& term) { return term.group != terms[0].group; });
    groups.emplace_back(terms.begin(), end);
    terms = {end, terms.end()};
  }
  RawVector<double> squares(points);
  fill_with_zeros(threads, squares);
  make_and_take(
      threads, static_cast<int>(groups.size()), [&](int group) { return sums.place(groups[group]); },
      [&](const std::vector<PlacedTerm>& placed) {
        sums.add(placed);
        sums.add_squares_to(squares);
      });
  RawVector<float> values(points);
  for_each_stretch(threads, points, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) values[i] = static_cast<float>(squares[i]);
  });
  return values;
}

const std::vector<Term>& terms_of(tg::Pack& pack, const tg::Shared<std::vector<Term>>& terms) {
  return pack.kept([&] { return pack.load(terms); });
}

GridValues checked_sums(RawVector<float> sums, int threads) {
  for_each_stretch(threads, sums.size(), [&](std::size_t first, std::size_t end) {
    if (!std::all_of(sums.data() + first, sums.data() + end, [](float sum) { return std::isfinite(sum); }))
      throw unavailable("the sums are not finite: the input holds absurd numbers, or the device is faulty");
  });
  return {std::move(sums)};
}

}  // namespace

// Far from the atoms, and in an orbital's node, a slab holds nothing but rounding. Hence the floor.
bool values_agree(std::span<const float> one, std::span<const float> other) {
  constexpr float share_of_largest = 1e-4F;
  constexpr float floor = 2e-6F;
  float largest = 0;
  for (const float value : one) largest = std::max(largest, std::abs(value));
  const float tolerance = share_of_largest * largest + floor;
  return std::isfinite(tolerance) &&
         std::ranges::equal(one, other, [&](float a, float b) { return std::abs(a - b) <= tolerance; });
}

FindBounds::Result FindBounds::compute(tg::Pack& pack) const {
  const auto bound = [&all = terms_of(pack, terms)](const PlacedFrame& frame) {
    Bounds bounds;
    for (const Term& term : all) {
      if (frame.has(term.atom)) bounds.include(to_vector(frame.positions.at(term.atom)));
    }
    return bounds;
  };
  Result result;
  digest_frames(pack, frames, bound, [&](const Bounds& bounds) { result.bounds.join(bounds); });
  return result;
}

SumSlab::Result SumSlab::compute(tg::Pack& pack) const {
  const std::vector<Term>& all = terms_of(pack, terms);
  const int threads = pack.threads();
  SlabSums sums(*pack.kept([&] { return make_summation(device_of(pack)); }), layout, slab, threads);
  if (layout.law == Law::squares)
    return {checked_sums(sum_squares(sums, all, layout.points(slab), threads), threads)};
  if (layout.shares_lattices)
    return {checked_sums(sums.take(pack.kept([&] { return sums.prepare_grid(all); })), threads)};
  if (!frames) {
    sums.add(sums.place(all));
  } else {
    digest_frames(
        pack, *frames, [&](const PlacedFrame& frame) { return sums.place(all, frame); },
        [&](const std::vector<PlacedTerm>& placed) { sums.add(placed); });
  }
  return {checked_sums(sums.take(), threads)};
}

}  // namespace traygrid::md::fields
