#include "kernels/devices/cuda/api.hpp"

namespace traygrid::cuda {

const char* library_name() { return "nvcuda.dll"; }

}  // namespace traygrid::cuda
