// Several numbers in one option, as people type them: 64,64,32 or 64x64x32 or (64, 64, 32).
#pragma once

#include <algorithm>
#include <vector>

#include "common/base/text.hpp"

namespace traygrid {

// None if any word is something else.
inline std::vector<double> parse_number_list(std::string_view typed) {
  const std::string plain = replace_all(typed, "×", "x");
  std::vector<double> numbers;
  for (std::string_view text = plain; !text.empty();) {
    const std::string_view word = text.substr(0, text.find_first_of(", \txX()[]"));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (word.empty()) continue;
    const auto number = parse_decimal(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace traygrid
