#pragma once

#include "common/base/error.hpp"

namespace traygrid {

// A master has answered, but none is active: a takeover is under way, or the database is away.
class StandingBy : public Error {
 public:
  explicit StandingBy(const Error& error) : Error(error) {}
};

}  // namespace traygrid
