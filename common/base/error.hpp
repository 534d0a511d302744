// Makes errors of the usual kinds, with formatted messages.
#pragma once

#include <fmt/core.h>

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
Error unavailable(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::unavailable, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace traygrid
