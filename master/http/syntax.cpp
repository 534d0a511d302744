#include "master/http/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "common/text/quantities.hpp"

namespace traygrid::http {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool escape = text[i] == '%' && i + 2 < text.size() &&
                        std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    decoded += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return decoded;
}

}  // namespace

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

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

std::string percent_encoded(std::string_view text, std::string_view kept) {
  constexpr std::string_view unreserved = "-._~";
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                       unreserved.find(c) != std::string_view::npos || kept.find(c) != std::string_view::npos;
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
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
