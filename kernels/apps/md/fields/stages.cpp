#include "kernels/apps/md/fields/stages.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/slab_sums.hpp"
#include "kernels/apps/md/fields/summary.hpp"
#include "kernels/devices/stretches.hpp"
#include "kernels/kit/built_in.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int most_atoms_at_once = 500'000;  // Of the frames that are read side by side.

// Turns each of the pack's frames into `digest(placed frame)`, several at once, and gives those to `take` in
// order.
void digest_frames(const tg::Pack& pack, const Frames& frames, const auto& digest, const auto& take) {
  const Run part = pack.load(frames.run);
  const FrameReader read = open_frames(pack.inputs(), part);
  const Placing placing = pack.load(frames.placing);
  const Structure structure =
      frames.selected_from ? read_structure(pack.inputs(), *frames.selected_from) : Structure{};
  const auto place = [&](const Frame& frame) {
    PlacedFrame placed = placing.place(read(frame), frame);
    if (frames.selected_from)
      placed.chosen = match_atoms({structure, placed.positions, placed.cell}, pack.option("select"));
    return placed;
  };
  make_and_take(
      std::clamp(most_atoms_at_once / part.atoms, 1, pack.threads()), static_cast<int>(part.frames.size()),
      [&](int frame) { return digest(place(part.frames[frame])); }, take);
}

RawVector<double> sum_squares(SlabSums& sums, std::span<const Term> terms, std::size_t points, int threads) {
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
  return squares;
}

const std::vector<Term>& terms_of(tg::Pack& pack, const tg::Shared<std::vector<Term>>& terms) {
  return pack.kept([&] { return pack.load(terms); });
}

RawVector<float> to_finite_floats(const RawVector<double>& sums, int threads) {
  RawVector<float> values(sums.size());
  for_each_stretch(threads, sums.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      values[i] = static_cast<float>(sums[i]);
      if (!std::isfinite(values[i]))
        throw unavailable("the sums are not finite: the input holds absurd numbers, or the device is faulty");
    }
  });
  return values;
}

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

}  // namespace

bool GridValues::agree(const GridValues& one, const GridValues& other) {
  return values_agree(one.values, other.values);
}

bool GridText::agree(const GridText& one, const GridText& other) {
  const auto ours = read_text_piece(one.text);
  const auto theirs = read_text_piece(other.text);
  return one.text.size() == other.text.size() && ours && theirs && values_agree(*ours, *theirs);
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
    return {{to_finite_floats(sum_squares(sums, all, layout.points(slab), threads), threads)}};
  if (!frames) {
    sums.add(sums.place(all));
  } else {
    digest_frames(
        pack, *frames, [&](const PlacedFrame& frame) { return sums.place(all, frame); },
        [&](const std::vector<PlacedTerm>& placed) { sums.add(placed); });
  }
  return {{to_finite_floats(sums.take(), threads)}};
}

WriteSlab::Result WriteSlab::compute(tg::Pack& pack, const GridValues& sum) const {
  const std::string piece =
      layout.file.is_text() ? pack.file_of(&Result::text) : pack.file_of(&Result::floats);
  layout.file.write_piece(sum.values, layout.planes(slab).first, pack.outputs(), piece, pack.threads());
  const std::vector<float> summary = summarise(layout, slab, sum.values);
  return {.summary = {{summary.begin(), summary.end()}}};
}

}  // namespace traygrid::md::fields
