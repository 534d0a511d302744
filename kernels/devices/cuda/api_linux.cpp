#include "kernels/devices/cuda/api.hpp"

namespace traygrid::cuda {

const char* library_name() { return "libcuda.so.1"; }

}  // namespace traygrid::cuda
