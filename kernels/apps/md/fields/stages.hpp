// What the packs of a field do.
#pragma once

#include "kernels/apps/md/fields/layout.hpp"
#include "kernels/apps/md/fields/summary.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/devices/raw_vector.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md::fields {

// A part of the trajectory, and what it takes to place its frames.
struct Frames {
  tg::Shared<Run> run;
  tg::Shared<Placing> placing;
  std::optional<std::string> selected_from;
  std::vector<FileExtent> extents;  // Only the plan needs these.

  auto fields() { return std::tie(run, placing, selected_from); }
};

// Turns each of the pack's frames into `digest(placed frame)`, several at once, and gives those to `take` in
// order.
void digest_frames(tg::Pack& pack, const Frames& frames, const auto& digest, const auto& take) {
  constexpr int most_atoms_at_once = 500'000;  // Of the frames that are read side by side.
  const Run part = pack.load(frames.run);
  const Placing placing = pack.load(frames.placing);
  const Structure structure =
      frames.selected_from ? read_structure(pack.inputs(), *frames.selected_from) : Structure{};
  const auto prepare = [&](const Frame& frame, std::vector<Position> positions) {
    PlacedFrame placed = placing.place(std::move(positions), frame);
    if (frames.selected_from)
      placed.chosen = match_atoms({structure, placed.positions, placed.cell}, pack.option("select"));
    return digest(std::move(placed));
  };
  for_each_batch(pack, part, std::clamp(most_atoms_at_once / part.atoms, 1, pack.threads()), prepare,
                 [&](auto digests) { std::ranges::for_each(digests, take); });
}

struct FindBounds {
  tg::Shared<std::vector<Term>> terms;
  Frames frames;

  struct Result {
    Bounds bounds;
  };
  std::vector<FileExtent> reads() const { return frames.extents; }
  Result compute(tg::Pack& pack) const;
};

// Says whether two runs of a pack gave the same values, but for rounding.
using Comparison = bool (*)(std::span<const float> one, std::span<const float> other);
bool values_agree(std::span<const float> one, std::span<const float> other);

template <Comparison compare>
struct ComparedValues {
  RawVector<float> values;

  static bool agree(const ComparedValues& one, const ComparedValues& other) {
    return compare(one.values, other.values);
  }
};

using GridValues = ComparedValues<values_agree>;

template <Comparison compare>
struct ComparedText {
  std::string text;

  static bool agree(const ComparedText& one, const ComparedText& other) {
    const auto ours = read_text_piece(one.text);
    const auto theirs = read_text_piece(other.text);
    return one.text.size() == other.text.size() && ours && theirs && compare(*ours, *theirs);
  }
};

// The slab's piece of the file is one of the first two fields, as the format has it.
template <Comparison compare>
struct WrittenSlab {
  ComparedValues<compare> floats;
  ComparedText<compare> text;
  ComparedValues<compare> summary;

  static WrittenSlab write(tg::Pack& pack, const Layout& layout, int slab, std::span<const float> values) {
    const std::string piece =
        layout.file.is_text() ? pack.file_of(&WrittenSlab::text) : pack.file_of(&WrittenSlab::floats);
    layout.file.write_piece(values, layout.planes(slab).first, pack.outputs(), piece, pack.threads());
    const std::vector<float> figures = summarise(layout, slab, values);
    return {.summary = {{figures.begin(), figures.end()}}};
  }
};

struct SumSlab {
  Layout layout;
  int slab = 0;
  tg::Shared<std::vector<Term>> terms;
  std::optional<Frames> frames;  // Without them, the terms lie at their own centres.

  struct Result {
    GridValues sum;
  };
  std::vector<FileExtent> reads() const { return frames ? frames->extents : std::vector<FileExtent>(); }
  Result compute(tg::Pack& pack) const;
};

struct WriteSlab {
  Layout layout;
  int slab = 0;

  using Result = WrittenSlab<values_agree>;
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack, const GridValues& sum) const {
    return Result::write(pack, layout, slab, sum.values);
  }
};

}  // namespace traygrid::md::fields
