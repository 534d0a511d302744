// A plug-in's shared library, loaded into this process for good. From then on the process is the plug-in's:
// only a runner, in its sandbox, may make one.
#pragma once

#include <filesystem>

#include "common/base/plugin_traits.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/plugin/include/traygrid/plugin.h"

namespace traygrid::plugin {

struct Library {
  tg_plugin entry{};  // What an older plug-in lacks is zero.
  GpuCode kernels;
  Traits traits;
};

// Throws `unavailable` if this machine cannot run the file, and bad_input if it is no sound plug-in.
Library load_library(const std::filesystem::path& file);

}  // namespace traygrid::plugin
