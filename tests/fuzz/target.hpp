// A fuzz target is a constant at namespace scope: a name, a few seeds, and a function that parses one input.
// The function may refuse the input with an Error. Any other exception, a failed `assert` and a sanitizer's
// report are findings.
#pragma once

#include <cassert>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.hpp"

namespace traygrid::fuzz {

struct Target {
  Target(const std::string& name, std::vector<std::string> seeds, void (*parse)(std::string_view input));

  std::vector<std::string> seeds;
  void (*parse)(std::string_view input);
};

// Takes the first line off `input`, for a parser with several arguments.
std::string take_line(std::string_view& input);

// The result of a call that has no right to refuse, such as one that reads back what we wrote.
auto surely(auto call) noexcept {  // NOLINT(bugprone-exception-escape): ending the program is the point.
  return call();
}

}  // namespace traygrid::fuzz
