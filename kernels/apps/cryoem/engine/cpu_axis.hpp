// Transforms along one axis on the CPU.
#pragma once

#include <map>
#include <vector>

#include "kernels/apps/cryoem/engine/layout.hpp"
#include "kernels/devices/fft.hpp"

namespace traygrid::cryoem::cpu {

class AxisTransforms {
 public:
  explicit AxisTransforms(int threads) : by_thread_(threads) {}

  void run(const AxisPass& pass, const float* from, float* to);

 private:
  std::vector<std::map<int, Fft<float>>> by_thread_;  // By period.
};

}  // namespace traygrid::cryoem::cpu
