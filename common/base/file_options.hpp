// An option of type `file` whose placeholder ends in "...", as in a usage line, takes one name or a list.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/app_description.hpp"

namespace traygrid {

inline bool takes_several_files(const Option& option) {
  return option.type == Option::Type::file && option.placeholder.ends_with("...");
}

// The names that such an option was given.
inline std::vector<std::string> file_names(const Params& params, const std::string& option) {
  const Value& value = params.at(option);
  if (const auto* name = std::get_if<std::string>(&value)) return {*name};
  return std::get<std::vector<std::string>>(value);
}

}  // namespace traygrid
