#pragma once

#include "kernels/devices/cuda/api.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::cuda {

std::unique_ptr<Gpu> open_gpu(CUdevice device, int threads);

}  // namespace traygrid::cuda
