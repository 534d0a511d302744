// For tests of error messages.
#pragma once

#include <doctest/doctest.h>

// Checks that `call` throws an exception whose message contains `words`.
#define CHECK_REFUSED(call, words) CHECK_THROWS_WITH(static_cast<void>(call), doctest::Contains(words))
