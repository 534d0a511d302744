#include "kernels/devices/gpu/gpu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <utility>

#include "common/base/error.hpp"

namespace traygrid {

// A plug-in may bring an older portable.h, or use a back end's own words.
bool GpuCode::can_be_sliced() const {
  const std::size_t own_part = source.find("TRAYGRID_KERNELS_BEGIN");
  constexpr std::array own_words{"blockIdx",     "gridDim",        "ctaid",
                                 "get_group_id", "get_num_groups", "get_global_size"};
  return own_part != std::string_view::npos && std::ranges::none_of(own_words, [&](const char* word) {
           return source.find(word, own_part) != std::string_view::npos;
         });
}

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

// Timing a launch means waiting for it, so those that are short enough are timed only now and then.
void Gpu::launch(GpuKernel& kernel, const GpuGrid& grid, std::initializer_list<GpuArgument> arguments) {
  assert(grid.group_threads <= limits_.group_threads);
  const auto most_groups = [&] {
    return slices_launches_ && kernel.can_be_sliced_ ? kernel.pace_.groups_at_once(grid.group_work)
                                                     : INT64_MAX;
  };
  if (std::int64_t{grid.groups_x} * grid.groups_y <= most_groups()) {
    const bool is_timed = kernel_time_ || std::chrono::steady_clock::now() >= kernel.next_timing_;
    return is_timed ? run_timed(kernel, {.grid = grid}, arguments)
                    : kernel.enqueue({.grid = grid}, arguments);
  }
  for (GpuSlice slice{.grid = grid}; slice.first_y < grid.groups_y;) {
    const std::int64_t most = most_groups();
    const std::int64_t rows = slice.first_x == 0 ? most / grid.groups_x : 0;
    slice.grid.groups_x = static_cast<int>(std::min<std::int64_t>(most, grid.groups_x - slice.first_x));
    slice.grid.groups_y = static_cast<int>(std::clamp<std::int64_t>(rows, 1, grid.groups_y - slice.first_y));
    run_timed(kernel, slice, arguments);
    slice.first_x = (slice.first_x + slice.grid.groups_x) % grid.groups_x;
    if (slice.first_x == 0) slice.first_y += slice.grid.groups_y;
  }
}

void Gpu::run_timed(GpuKernel& kernel, const GpuSlice& slice, std::span<const GpuArgument> arguments) {
  constexpr std::chrono::seconds time_between_timings{2};
  const GpuSeconds time = kernel.run_timed(slice, arguments);
  kernel.pace_.note(std::int64_t{slice.grid.groups_x} * slice.grid.groups_y, slice.grid.group_work, time);
  kernel.next_timing_ = std::chrono::steady_clock::now() + time_between_timings;
  if (kernel_time_) *kernel_time_ += time;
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
