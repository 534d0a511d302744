// A job's parameters: named, typed values.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace traygrid {

using Value = std::variant<bool, double, std::string, std::vector<std::string>>;
using Params = std::map<std::string, Value, std::less<>>;

// The parameter `name`, if it is given. The app's description guarantees its type.
template <typename T>
std::optional<T> find_param(const Params& params, std::string_view name) {
  const auto found = params.find(name);
  if (found == params.end()) return std::nullopt;
  return std::get<T>(found->second);
}

// The value as a person would type it.
std::string to_string(const Value& value);

}  // namespace traygrid
