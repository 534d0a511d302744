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

// Gives the best map, on the axes of the symmetry. It reports how well the seeds agree, and writes seeds.csv.
// Throws bad_input if the map lacks the symmetry.
Spectrum choose_seed(tg::Plan& plan, const SearchOptions& options, const tg::Results<Descend>& descents);

}  // namespace traygrid::cryoem
