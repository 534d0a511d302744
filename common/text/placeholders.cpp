#include "common/text/placeholders.hpp"

#include <algorithm>
#include <optional>

namespace traygrid {
namespace {

struct Braces {
  std::string_view before;
  std::string_view name;
};

// Takes everything up to the end of the first innermost pair of braces off the front of `text`.
std::optional<Braces> take_braces(std::string_view& text) {
  const auto close = text.find('}', text.find('{'));
  if (close == std::string_view::npos) return std::nullopt;
  const auto open = text.rfind('{', close);
  const Braces braces{text.substr(0, open), text.substr(open + 1, close - open - 1)};
  text.remove_prefix(close + 1);
  return braces;
}

std::string value_of(std::string_view name, const Row& row) {
  const auto column = static_cast<std::size_t>(std::ranges::find(row.columns, name) - row.columns.begin());
  if (column < std::min(row.columns.size(), row.values.size())) return row.values[column];
  return name == "index" ? std::to_string(row.index) : '{' + std::string(name) + '}';
}

}  // namespace

std::string fill_placeholders(std::string_view text, const Row& row) {
  std::string filled;
  while (const auto braces = take_braces(text))
    filled.append(braces->before).append(value_of(braces->name, row));
  return filled.append(text);
}

std::vector<std::string> braced_names(std::string_view text) {
  std::vector<std::string> names;
  while (const auto braces = take_braces(text)) names.emplace_back(braces->name);
  return names;
}

}  // namespace traygrid
