// What is made of two half maps once a refinement has ended.
//
// A mask takes the solvent's noise away, but also makes the halves agree by itself. How much it does so is
// measured on halves whose fine detail has random phases, and taken off (Chen and others, 2013). The map is
// weighted by that FSC, and sharpened by the slope of its Guinier plot (Rosenthal and Henderson, 2003).
#pragma once

#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/apps/cryoem/postprocess/directions.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::cryoem {

struct Findings {
  Shells fsc;  // Within the mask, and corrected for it.
  Shells unmasked;
  Shells masked;
  Shells randomised;
  float radius =
      0;  // The resolution, in cycles across the box. It is 0 if the halves agree no better than noise.
  float b_factor = 0;  // What the map was sharpened by. It is negative, or 0 if too few shells tell.
  ByDirection directional_angstroms;
  bool has_softened_mask = false;

  // The figures jump where a curve crosses its threshold, so only the curve is compared.
  static bool agree(const Findings& one, const Findings& other);
};

struct Sharpen {
  Box box;
  std::array<tg::Shared<Map>, 2> halves;
  tg::Shared<Map> mask{};  // If there is none, one is made.

  // Without a resolution there are no maps.
  struct Result {
    Findings findings;
    Map sharpened;
    Map mask;
    Map local_resolution;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack) const;
};

}  // namespace traygrid::cryoem
