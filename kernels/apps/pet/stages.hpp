// What the packs of `mlem` do.
#pragma once

#include "kernels/apps/pet/reconstruction.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::pet {

inline constexpr double tolerance = 1e-3;  // Rounding adds up over the iterations of one pack.

struct Scanner {
  Setup setup;
  std::vector<Crystal> crystals;
  Image attenuation;
};

struct Tallies {
  std::vector<Tally> all;

  static bool agree(const Tallies& one, const Tallies& other);
};

// Sums the sensitivity over some of the `sampled_pairs`.
struct SumPairs {
  tg::Shared<Scanner> scanner;
  std::vector<Records> samples;

  struct Result {
    Image sum;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack) const;
};

// Does whole iterations over all events of a frame.
struct Iterate {
  tg::Shared<Scanner> scanner;
  Frame frame;
  tg::Shared<Image> image;  // There is none before the first iteration.
  tg::Shared<Image> sensitivity;
  int iterations = 0;
  bool is_last = false;
  FileExtent events;

  struct Result {
    Image image;
    Tallies tallies;  // There is one of the image before each iteration, and one of the job's last image.
  };
  std::vector<FileExtent> reads() const { return {events}; }
  Result compute(tg::Pack& pack) const;
};

// Ascribes one subset of some of the events to the voxels. Without a subset it only measures the image.
struct Expect {
  tg::Shared<Scanner> scanner;
  Frame frame;
  tg::Shared<Image> image;
  std::vector<Records> stretches;
  int cuts = 0;  // The events have been cut anew so often.
  std::optional<int> subset;
  std::vector<FileExtent> events;

  struct Result {
    Image sum;
    Tallies tallies;  // The first is of the subset. The second is of all, at the start of an iteration.
  };
  std::vector<FileExtent> reads() const { return events; }
  Result compute(tg::Pack& pack) const;
};

// Smooths a finished image.
struct Filter {
  tg::Shared<Scanner> scanner;
  tg::Shared<Image> image;

  struct Result {
    Image image;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack) const;
};

struct Total {
  struct Result {
    Image image;
  };
  static std::vector<FileExtent> reads() { return {}; }
  static Result compute(tg::Pack& /*pack*/, Image sum) { return {std::move(sum)}; }
};

}  // namespace traygrid::pet
