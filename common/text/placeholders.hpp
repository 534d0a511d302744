// {index} and {column} in a command's arguments, paths and environment.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

// What one pack puts in the placeholders.
struct Row {
  std::int64_t index = 1;
  std::span<const std::string> columns;
  std::span<const std::string> values;
};

// Replaces each placeholder by its value, once: braces inside a value stay text, and so do braces that name
// nothing. A column called "index" takes the place of the pack's number. The case of the letters A to Z is
// ignored where that leaves one meaning.
std::string fill_placeholders(std::string_view text, const Row& row);

// Throws bad_input for a placeholder that fits several columns, which differ only in case.
void check_placeholders(std::string_view text, std::span<const std::string> columns);

// What stands between each pair of braces in `text`.
std::vector<std::string> braced_names(std::string_view text);

}  // namespace traygrid
