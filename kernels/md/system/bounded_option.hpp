#pragma once

#include "common/base/app_description.hpp"
#include "common/base/error.hpp"

namespace traygrid::md {

// Throws bad_input if the option is given and out of this range. `unit` starts with a blank.
inline std::optional<double> read_bounded(const Params& params, const std::string& name, double least,
                                          double most, std::string_view unit = " Å") {
  const auto number = find_param<double>(params, name);
  if (!number || (*number >= least && *number <= most)) return number;
  throw bad_input("--{} must be from {} to {}{}, not {}", name, least, most, unit, *number)
      .in_field("params." + name);
}

}  // namespace traygrid::md
