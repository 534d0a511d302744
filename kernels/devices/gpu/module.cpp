#include "kernels/devices/gpu/module.hpp"

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "kernels/devices/gpu/shared_library.hpp"

namespace traygrid {
namespace {

SharedLibrary open_module(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file))
    throw unavailable("{} is missing: install Traygrid again", file.string());
  try {
    return SharedLibrary(file);
  } catch (const Error& error) {
    throw unavailable("{} cannot be loaded ({}): check that the GPU's driver is installed", file.string(),
                      error.what());
  }
}

}  // namespace

std::filesystem::path gpu_module_file(Backend backend) {
  const auto name = std::string(to_string(backend)) + TRAYGRID_MODULE_SUFFIX;
  return module_folder() / name;
}

GpuDriver& load_gpu_module(const std::filesystem::path& file) {
  auto* const driver = open_module(file).find<GpuDriver*()>(gpu_driver_symbol);
  if (driver == nullptr) {
    throw unavailable("{} does not belong to this version of Traygrid: install it again", file.string());
  }
  return *driver();
}

}  // namespace traygrid
