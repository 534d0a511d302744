// The code of an app: a plug-in's shared library, or one of those that are linked into the program.
#pragma once

#include <filesystem>

#include "common/base/plugin_traits.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/kit/files.hpp"
#include "kernels/kit/plugin.h"

namespace traygrid {

struct Library {
  plugin::Traits traits;
  tg_plugin entry{};  // What an older plug-in lacks is zero.
  GpuCode kernels;
  // A built-in app gives nothing for a file that is to be compared by the end of its name.
  std::optional<bool> (*agree)(const std::string& file, const Source& one, const Source& other) = nullptr;

  bool is_built_in() const { return agree != nullptr; }
};

// Loads it for good. From then on the process is the plug-in's, so only a runner, in its sandbox, may call
// this. Throws `unavailable` if this machine cannot run the file, and bad_input if it is no sound plug-in.
Library load_library(const std::filesystem::path& file);

// Throws bad_input if there is no such app.
Library built_in_app(std::string_view name);
// They are in the order of their names.
std::vector<AppDescription> describe_apps();

// Reads what an entry says of itself.
Library library_of(const tg_plugin& entry, const GpuCode& kernels);

}  // namespace traygrid
