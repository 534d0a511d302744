// How the cryo-EM apps divide a GPU's memory.
#pragma once

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::cryoem {

struct GpuBudget {
  GpuBudget(const GpuLimits& limits, int box);

  // Whether there is room for a model, whole sums and the scratch of their transforms. If not, the card
  // holds the model and a slab of the sums.
  bool holds_volumes = false;
  WorkSizes sizes;
};

}  // namespace traygrid::cryoem
