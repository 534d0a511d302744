// Sums up a frame's density together with a map, on either kind of device.
#pragma once

#include "kernels/apps/md/density/overlay.h"
#include "kernels/apps/md/shared/gpu_neighbours.hpp"
#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md::density {

using Moments = std::array<double, moment_count>;

// The voxels along x, y and z beyond which a frame has no density. Only these are summed.
using Window = std::array<Range, 3>;

struct Gaussian {
  Position center;
  float weight;
};

// `map` is as `TargetMap::read_standardised` gives it.
Moments cpu_moments(const Overlay& overlay, std::span<const float> map, std::span<const Gaussian> gaussians,
                    const Window& window, int threads);

class GpuMoments {
 public:
  // There is a weight for each atom of the system.
  GpuMoments(tg::Pack& pack, const Overlay& overlay, std::span<const float> map,
             std::span<const float> weights);

  Moments of(tg::Pack& pack, const Neighbours& atoms, const Window& window);

 private:
  tg::Buffer overlay_;
  tg::Buffer map_;
  tg::Buffer weights_;
  GpuNeighbours search_;
  tg::Buffer sums_;
};

}  // namespace traygrid::md::density
