// What the packs of a field do.
#pragma once

#include "kernels/apps/md/fields/layout.hpp"
#include "kernels/devices/raw_vector.hpp"
#include "kernels/devices/stretches.hpp"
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
void digest_frames(const tg::Pack& pack, const Frames& frames, const auto& digest, const auto& take) {
  constexpr int most_atoms_at_once = 500'000;  // Of the frames that are read side by side.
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

struct FindBounds {
  tg::Shared<std::vector<Term>> terms;
  Frames frames;

  struct Result {
    Bounds bounds;
  };
  std::vector<FileExtent> reads() const { return frames.extents; }
  Result compute(tg::Pack& pack) const;
};

struct GridValues {
  RawVector<float> values;

  static bool agree(const GridValues& one, const GridValues& other);
};

struct GridText {
  std::string text;

  static bool agree(const GridText& one, const GridText& other);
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

  // The slab's piece of the file is one of the first two, as the format has it.
  struct Result {
    GridValues floats;
    GridText text;
    GridValues summary;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack, const GridValues& sum) const;
};

}  // namespace traygrid::md::fields
