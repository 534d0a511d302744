#include "worker/runner/core/room.hpp"

#include <doctest/doctest.h>

#include <system_error>

namespace traygrid::runner {
namespace {

bool fits_despite(int code) {
  return try_to_fit([&] { throw std::system_error(code, std::generic_category(), "cannot write out"); });
}

TEST_CASE("a full disk and a used-up quota are lack of room, and other failures are not") {
  CHECK_FALSE(fits_despite(ENOSPC));
  CHECK_FALSE(fits_despite(EDQUOT));
  CHECK_THROWS_AS(fits_despite(EACCES), std::system_error);
}

}  // namespace
}  // namespace traygrid::runner
