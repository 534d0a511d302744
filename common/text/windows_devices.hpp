#pragma once

#include <algorithm>
#include <array>

#include "common/base/text.hpp"

namespace traygrid {

// Whether Windows takes a file of this name, whatever its extension, for one of its devices.
inline bool names_windows_device(std::string_view name) {
  constexpr std::array plain{"con", "prn", "aux", "nul", "conin$", "conout$"};
  constexpr std::array numbers{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "¹", "²", "³"};
  const std::string stem = lower_case(trim(name.substr(0, name.find('.'))));
  if (stem.starts_with("com") || stem.starts_with("lpt"))
    return std::ranges::count(numbers, stem.substr(3)) > 0;
  return std::ranges::count(plain, stem) > 0;
}

}  // namespace traygrid
