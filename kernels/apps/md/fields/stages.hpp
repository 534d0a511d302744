// What the packs of a field do.
#pragma once

#include "kernels/apps/md/fields/layout.hpp"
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
