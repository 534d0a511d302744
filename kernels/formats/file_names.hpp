// Works on the names that `Files` takes, without asking any file system.
#pragma once

#include <string>
#include <string_view>

namespace traygrid {

// The folder with its closing '/', or nothing: ready for a name to be added.
inline std::string folder_prefix(std::string_view name) {
  return std::string(name.substr(0, name.rfind('/') + 1));
}

inline std::string base_name(std::string_view name) { return std::string(name.substr(name.rfind('/') + 1)); }

// With its dot; empty if there is none.
inline std::string extension(std::string_view name) {
  const std::string base = base_name(name);
  const auto dot = base.rfind('.');
  return dot == std::string::npos ? "" : base.substr(dot);
}

inline std::string without_extension(std::string_view name) {
  return std::string(name.substr(0, name.size() - extension(name).size()));
}

}  // namespace traygrid
