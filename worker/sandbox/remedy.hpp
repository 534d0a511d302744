#pragma once

#include <filesystem>
#include <string>

namespace traygrid::sandbox {

// What would give the worker with this data folder the strongest sandbox, where that has failed. It is a
// clause such as "an administrator runs: ...", of which any command is the end.
std::string remedy_for_sandbox(const std::filesystem::path& data);

}  // namespace traygrid::sandbox
