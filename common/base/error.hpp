// Makes errors of the usual kinds, with formatted messages.
#pragma once

#include <fmt/core.h>

#include <optional>

#include "common/base/error_class.hpp"

namespace traygrid {

template <typename... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::bad_input, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error not_found(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::not_found, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error conflict(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::conflict, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error forbidden(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::forbidden, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error too_large(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::too_large, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error untrusted(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::untrusted, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error unavailable(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::unavailable, fmt::format(format, std::forward<Args>(args)...)};
}

// Returns `action()`. Any Error of that becomes bad input, which reads "SUBJECT: its message; WAY OUT".
auto blaming(std::string_view subject, const auto& action, std::string_view way_out = "") {
  try {
    return action();
  } catch (const Error& error) {
    throw bad_input("{}: {}{}{}", subject, error.what(), way_out.empty() ? "" : "; ", way_out);
  }
}

// Returns `action()`, or nothing if that throws an Error.
auto or_nothing(const auto& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace traygrid
