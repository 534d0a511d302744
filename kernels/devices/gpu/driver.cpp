#include "kernels/devices/gpu/driver.hpp"

#include <fmt/core.h>

namespace traygrid {

std::string gpu_identity(const GpuUuid& uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", uuid[i]);
  }
  return text;
}

}  // namespace traygrid
