// The variables that a user's program is given.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace traygrid::runner {

// The system's own order of names. To Windows, Path and PATH are one.
struct VariableOrder {
  bool operator()(const std::string& one, const std::string& other) const;
};
using Environment = std::map<std::string, std::string, VariableOrder>;

// What stands between the folders of PATH.
extern const char path_separator;

// What programs expect on this system, with the worker's PATH and no GPU.
Environment plain_environment(const std::filesystem::path& home, const std::filesystem::path& temporary);

// Lets a program find NVIDIA's driver where only the worker's own variables lead to it, as in some
// containers.
void add_gpu_driver(Environment& environment);

}  // namespace traygrid::runner
