#include "kernels/host/gpu_kernels.hpp"

#include "common/base/error.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_arguments = 16;
constexpr int max_groups_y = 65'535;

// Gpu::launch takes a list whose length is known when compiling, so this counts up to it.
template <std::size_t... Places>
void launch_with(Gpu& gpu, GpuKernel& kernel, const GpuGrid& grid, std::span<const GpuArgument> arguments) {
  constexpr std::size_t count = sizeof...(Places);
  if (arguments.size() == count) return gpu.launch(kernel, grid, {arguments[Places]...});
  if constexpr (count < max_arguments) return launch_with<Places..., count>(gpu, kernel, grid, arguments);
  throw bad_input("a kernel takes {} arguments at most, not {}", max_arguments, arguments.size());
}

}  // namespace

void GpuKernels::launch(const std::string& name, const GpuGrid& grid,
                        std::span<const GpuArgument> arguments) {
  if (grid.groups_x < 0 || grid.groups_y < 0 || grid.groups_y > max_groups_y || grid.group_threads < 1) {
    throw bad_input("the kernel {} cannot run on {} by {} groups of {} threads", name, grid.groups_x,
                    grid.groups_y, grid.group_threads);
  }
  Gpu& gpu = *device_.gpu();
  if (!program_) program_ = gpu.load(code_);
  std::unique_ptr<GpuKernel>& kernel = kernels_[name];
  if (!kernel) kernel = program_->kernel(name);
  if (const int most = gpu.max_group_threads(*kernel); grid.group_threads > most) {
    throw unavailable("the kernel {} asks for groups of {} threads, and this device allows it {}", name,
                      grid.group_threads, most);
  }
  if (grid.groups_x > 0 && grid.groups_y > 0) launch_with<>(gpu, *kernel, grid, arguments);
}

}  // namespace traygrid
