// GPU back ends are modules, so that a program starts on a machine that lacks their libraries.
#pragma once

#include <filesystem>

#include "kernels/devices/gpu/driver.hpp"

namespace traygrid {

// Where the module of `cuda` or `opencl` is installed: in ../lib/traygrid, seen from the program.
std::filesystem::path gpu_module_file(Backend backend);

// Throws `unavailable` if the file cannot be loaded or belongs to another version.
GpuDriver& load_gpu_module(const std::filesystem::path& file);

}  // namespace traygrid
