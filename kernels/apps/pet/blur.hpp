// The detectors' blur, as a Gaussian that smears the image ahead of the lines. It is its own adjoint.
// The filter of a finished image is another.
#pragma once

#include "kernels/apps/pet/engine/engine.hpp"

namespace traygrid::pet {

class Blur {
 public:
  Blur(const Grid& grid, float fwhm_mm);

  // Spoils `Volume::scratch`, which may be `from` but not `to`.
  void apply(Engine& engine, Volume from, Volume to) const;

 private:
  std::array<std::vector<float>, 3> taps_;
};

inline Blur::Blur(const Grid& grid, float fwhm_mm) {
  constexpr double reach_in_sigmas = 3.5;
  for (int axis = 0; axis < 3; ++axis) {
    const double sigma = fwhm_mm / fwhm_in_sigmas / grid.voxel_mm[axis];
    std::vector<float>& taps = taps_[axis] = {1};
    float total = 1;
    for (int away = 1; away <= reach_in_sigmas * sigma; ++away)
      total += 2 * taps.emplace_back(std::exp(-0.5 * (away / sigma) * (away / sigma)));
    taps.resize(std::min<std::size_t>(taps.size(), grid.size[axis]));
    for (float& tap : taps) tap /= total;
  }
}

inline void Blur::apply(Engine& engine, Volume from, Volume to) const {
  engine.convolve(from, to, 0, taps_[0]);
  engine.convolve(to, Volume::scratch, 1, taps_[1]);
  engine.convolve(Volume::scratch, to, 2, taps_[2]);
}

}  // namespace traygrid::pet
