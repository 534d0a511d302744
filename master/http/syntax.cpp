#include "master/http/syntax.hpp"

#include <algorithm>
#include <utility>

#include "common/text/quantities.hpp"

namespace traygrid::http {

std::optional<Parameters> match(std::string_view pattern, std::string_view path) {
  Parameters captured;
  while (!pattern.empty() && !path.empty()) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view segment =
        wanted.ends_with("...}") ? std::exchange(path, {}) : take_until(path, '/');
    if (wanted.starts_with('{')) {
      captured[std::string(wanted.substr(1, wanted.find_first_of(".}") - 1))] = percent_decoded(segment);
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  return pattern.empty() && path.empty() ? std::optional(captured) : std::nullopt;
}

void add_query(Parameters& parameters, std::string_view query) {
  while (!query.empty()) {
    std::string_view field = take_until(query, '&');
    const std::string name = percent_decoded(take_until(field, '='));
    std::string value(field);
    std::ranges::replace(value, '+', ' ');
    parameters.try_emplace(name, percent_decoded(value));
  }
}

std::optional<ByteRange> parse_range(std::string_view header, std::uint64_t size) {
  constexpr std::string_view unit = "bytes=";
  const auto dash = header.find('-');
  if (!header.starts_with(unit) || dash == std::string_view::npos) return std::nullopt;
  const std::string_view from = header.substr(unit.size(), dash - unit.size());
  const std::string_view to = header.substr(dash + 1);
  const auto first = parse_integer(from);
  const auto last = to.empty() && first ? INT64_MAX : parse_integer(to);
  if (!last || *last < first.value_or(0) || (!first && !from.empty())) return std::nullopt;
  if (!first) return ByteRange{size - std::min<std::uint64_t>(*last, size), size};
  return ByteRange{static_cast<std::uint64_t>(*first), std::min(static_cast<std::uint64_t>(*last) + 1, size)};
}

}  // namespace traygrid::http
