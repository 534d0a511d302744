#pragma once

#include <string>
#include <string_view>

#include "common/base/error.hpp"

namespace traygrid {

// Returns `check()`. If that refuses its input and blames no member of the request, `field` is blamed.
auto check_field(std::string_view field, const auto& check) {
  try {
    return check();
  } catch (const Error& error) {
    if (error.retry_can_help() || !error.field().empty()) throw;
    throw error.in_field(std::string(field));
  }
}

}  // namespace traygrid
