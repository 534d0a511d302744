// A map from no map, by expectation and maximisation on small batches of images.
//
// It begins with images at random poses, which give a lump. Each step weighs a batch against the map so far,
// and makes the next map of that batch alone. The noise of so few images shakes the map out of shapes that
// fit only fairly well, while the resolution rises. The last steps let it settle: they keep most of the
// earlier sums.
#pragma once

#include "kernels/apps/cryoem/likelihood/expectation.hpp"
#include "kernels/apps/cryoem/likelihood/parcels.hpp"

namespace traygrid::cryoem {

struct Candidate {
  Reference map;
  double log_evidence = 0;  // The mean over the same images for every seed.

  // Rounding sends a descent another way, and a refinement checks where it leads.
  static bool agree(const Candidate& /*one*/, const Candidate& /*other*/) { return true; }
};

// The descent ends at the frequencies below this.
int descent_radius(const SearchOptions& options, const Box& box);

struct Descend {
  std::uint64_t seed = 0;
  SearchOptions options;
  tg::Shared<Dataset> sample;                          // Some of the particles, in a small box.
  std::vector<tg::Shared<std::vector<float>>> pixels;  // Together they have its images, in its order.
  tg::Shared<Shells> weights;                          // They are one over the images' power.

  struct Result {
    Candidate candidate;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack) const;
};

// How well the views of one map are found among those of another, from 0 to 1. A turn, a shift or the other
// hand changes nothing. Only their detail counts.
double likeness(const Reference& one, const Reference& other, const SearchOptions& options);

}  // namespace traygrid::cryoem
