#include "common/text/placeholders.hpp"

#include <algorithm>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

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

// The places of the columns that the braces may mean. Case is ignored only where no name is spelt exactly so,
// and never in ${PATH}, which is a shell's.
std::vector<std::size_t> columns_meant(const Braces& braces, std::span<const std::string> columns) {
  const auto exact = std::ranges::find(columns, braces.name);
  if (exact != columns.end()) return {static_cast<std::size_t>(exact - columns.begin())};
  std::vector<std::size_t> places;
  if (braces.name == "index" || braces.before.ends_with('$')) return places;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (lower_case(columns[i]) == lower_case(braces.name)) places.push_back(i);
  }
  return places;
}

std::string value_of(const Braces& braces, const Row& row) {
  const std::vector<std::size_t> places = columns_meant(braces, row.columns);
  if (places.size() == 1 && places.front() < row.values.size()) return row.values[places.front()];
  const bool is_index =
      braces.name == "index" || (lower_case(braces.name) == "index" && !braces.before.ends_with('$'));
  return is_index ? std::to_string(row.index) : '{' + std::string(braces.name) + '}';
}

}  // namespace

std::string fill_placeholders(std::string_view text, const Row& row) {
  std::string filled;
  while (const auto braces = take_braces(text)) filled.append(braces->before).append(value_of(*braces, row));
  return filled.append(text);
}

void check_placeholders(std::string_view text, std::span<const std::string> columns) {
  while (const auto braces = take_braces(text)) {
    const std::vector<std::size_t> places = columns_meant(*braces, columns);
    if (places.size() < 2) continue;
    throw bad_input("{{{}}} could mean the column '{}' or '{}': spell it as one of them", braces->name,
                    columns[places[0]], columns[places[1]]);
  }
}

std::vector<std::string> braced_names(std::string_view text) {
  std::vector<std::string> names;
  while (const auto braces = take_braces(text)) names.emplace_back(braces->name);
  return names;
}

}  // namespace traygrid
