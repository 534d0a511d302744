// How kinds of error travel over HTTP.
#pragma once

#include <array>
#include <utility>

#include "common/base/error.hpp"

namespace traygrid {

inline constexpr std::array<std::pair<Error::Kind, int>, 6> error_statuses{{
    {Error::Kind::bad_input, 400},
    {Error::Kind::unauthenticated, 401},
    {Error::Kind::forbidden, 403},
    {Error::Kind::not_found, 404},
    {Error::Kind::conflict, 409},
    {Error::Kind::too_large, 413},
}};

constexpr int http_status_of(Error::Kind kind) {
  for (const auto& [known, status] : error_statuses) {
    if (known == kind) return status;
  }
  return 503;
}

constexpr Error::Kind error_kind_of(int status) {
  for (const auto& [kind, known] : error_statuses) {
    if (known == status) return kind;
  }
  return Error::Kind::unavailable;
}

}  // namespace traygrid
