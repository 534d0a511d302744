#include "kernels/devices/gpu/gpu.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "common/base/error.hpp"

namespace traygrid {

void Gpu::restrict_to(const GpuLimits& limits) {
  limits_.memory_bytes = std::min(limits_.memory_bytes, limits.memory_bytes);
  limits_.buffer_bytes = std::min(limits_.buffer_bytes, limits.buffer_bytes);
  limits_.group_threads = std::min(limits_.group_threads, limits.group_threads);
}

std::unique_ptr<GpuBuffer> Gpu::allocate(std::size_t bytes) {
  const std::size_t most = std::min(limits_.buffer_bytes, limits_.memory_bytes);
  if (bytes > most) {
    throw unavailable("the work needs a buffer of {} bytes, but this GPU allows {}: use a larger device",
                      bytes, most);
  }
  return make_buffer(bytes);
}

int Gpu::max_group_threads(const GpuKernel& kernel) const {
  const auto most = static_cast<unsigned>(std::min(limits_.group_threads, kernel.max_group_threads()));
  return static_cast<int>(std::bit_floor(most));
}

void Gpu::launch(GpuKernel& kernel, const GpuGrid& grid, std::initializer_list<GpuArgument> arguments) {
  assert(grid.group_threads <= limits_.group_threads);
  if (kernel_time_) {
    *kernel_time_ += kernel.run_timed(grid, arguments);
  } else {
    kernel.enqueue(grid, arguments);
  }
}

GpuSeconds Gpu::time_kernels(const std::function<void()>& work) {
  kernel_time_ = GpuSeconds::zero();
  try {
    work();
  } catch (...) {
    kernel_time_.reset();
    throw;
  }
  return *std::exchange(kernel_time_, std::nullopt);
}

}  // namespace traygrid
