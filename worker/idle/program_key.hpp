#pragma once

#include "common/base/text.hpp"

namespace traygrid::idle {

// What a program is known by, however it is typed or started: its name in lower case, without folder or
// ".exe".
inline std::string program_key(std::string_view path) {
  std::string name = lower_case(path.substr(path.find_last_of("/\\") + 1));
  if (name.ends_with(".exe")) name.resize(name.rfind('.'));
  return name;
}

}  // namespace traygrid::idle
