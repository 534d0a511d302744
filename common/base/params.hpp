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

inline std::string text_param(const Params& params, std::string_view name) {
  return find_param<std::string>(params, name).value();
}

inline bool is_set(const Params& params, std::string_view flag) {
  return find_param<bool>(params, flag).value_or(false);
}

// Gives the names in an option that takes one file or several.
inline std::vector<std::string> file_names(const Params& params, const std::string& option) {
  const Value& value = params.at(option);
  if (const auto* name = std::get_if<std::string>(&value)) return {*name};
  return std::get<std::vector<std::string>>(value);
}

// The value as a person would type it.
std::string to_string(const Value& value);

}  // namespace traygrid
