#pragma once

#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/devices/opencl/api.hpp"

namespace traygrid::opencl {

std::unique_ptr<Gpu> open_gpu(cl_device_id device, int threads);

}  // namespace traygrid::opencl
