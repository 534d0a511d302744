#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/gpu_nodes.hpp"

namespace traygrid::cli {

// NVIDIA's driver makes its node only at first use. /dev/dxg is that of Windows' subsystem for Linux.
bool may_have_gpu() {
  constexpr std::array signs{"/dev/dri", "/dev/nvidiactl", "/proc/driver/nvidia", "/dev/kfd",
                             "/dev/dxg", "/dev/mali0",     "/dev/nvhost-gpu"};
  return std::ranges::any_of(signs, [](const char* path) {
    std::error_code unknown;
    return std::filesystem::exists(path, unknown);
  });
}

}  // namespace traygrid::cli
