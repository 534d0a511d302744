// The search for a first map. One round bins a sample of the images. In the next,
// each pack descends from a seed of its own, and the map that explains the images best is taken.
#pragma once

#include "kernels/apps/cryoem/abinitio/descent.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

// A seed has found the best one's map if its own is so like it.
inline constexpr double least_likeness_of_seeds = 0.85;

tg::Option seeds_option();
tg::Option seed_option();

struct BinImages {
  Share share;

  struct Result {
    std::vector<float> pixels;
  };
  std::vector<FileExtent> reads() const { return share.extents; }
  Result compute(tg::Pack& pack) const;
};

struct Descend {
  std::uint64_t seed = 0;
  SearchOptions options;
  tg::Shared<Dataset> sample;
  std::vector<tg::Shared<std::vector<float>>>
      pixels;  // Together they have the sample's images, in its order.
  tg::Shared<Shells> weights;

  struct Result {
    Candidate candidate;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack) const;
};

// Takes the sample, in the box that a descent needs.
Dataset sample_for_descent(const Dataset& dataset, const SearchOptions& options);
tg::Round<BinImages> plan_binning(tg::Plan& plan, const Dataset& sample);
// Gives the best map, on the axes of the symmetry. It reports how well the seeds agree, and writes seeds.csv.
// Throws bad_input if the map lacks the symmetry.
Spectrum choose_seed(tg::Plan& plan, const SearchOptions& options, const tg::Results<Descend>& descents);

}  // namespace traygrid::cryoem
