#include "worker/runner/core/rounding.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <optional>

namespace traygrid::runner {
namespace {

constexpr double tolerance = 1e-3;
constexpr std::uint64_t piece_bytes = 1 << 20;
constexpr std::uint64_t max_text_bytes = 256 << 20;

std::string read_piece(const Source& source, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, source.size() - offset), '\0');
  source.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

bool is_text(const Source& source) {
  return source.size() <= max_text_bytes &&
         read_piece(source, 0, piece_bytes).find('\0') == std::string::npos;
}

struct Number {
  double value = 0;
  double last_place = 0;  // What one in its last decimal is worth; 0 for an integer.
};

std::optional<Number> take_number(std::string_view& text) {
  if (!text.starts_with('-') && std::isdigit(static_cast<unsigned char>(text.front())) == 0)
    return std::nullopt;
  Number number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number.value);
  if (error != std::errc()) return std::nullopt;
  const std::string_view digits(text.data(), end);
  if (digits.find_first_of("eE") != std::string_view::npos) {
    number.last_place = tolerance * std::abs(number.value);
  } else if (const auto point = digits.find('.'); point != std::string_view::npos) {
    number.last_place = std::pow(10.0, -static_cast<double>(digits.size() - point - 1));
  }
  text.remove_prefix(digits.size());
  return number;
}

bool are_close(const Number& one, const Number& other) {
  const double last_place = std::max(one.last_place, other.last_place);
  if (last_place == 0) return one.value == other.value;
  // Short numbers such as 0.5 and 0.6 were not rounded to be so.
  const double rounding = last_place <= tolerance ? 1.5 * last_place : 0;
  return std::abs(one.value - other.value) <= std::max(rounding, tolerance * std::abs(one.value));
}

// Spaces are passed over, for a column's padding changes with a number's sign.
bool are_close_texts(std::string_view one, std::string_view other) {
  while (true) {
    for (std::string_view* text : {&one, &other})
      text->remove_prefix(std::min(text->find_first_not_of(' '), text->size()));
    if (one.empty() || other.empty()) return one.empty() && other.empty();
    const auto ours = take_number(one);
    const auto theirs = take_number(other);
    if (ours || theirs) {
      if (!ours || !theirs || !are_close(*ours, *theirs)) return false;
    } else if (one.front() == other.front()) {
      one.remove_prefix(1);
      other.remove_prefix(1);
    } else {
      return false;
    }
  }
}

// Equal words are left out of the norm, for a header's letters would be huge as floats.
bool are_close_floats(const Source& one, const Source& other) {
  if (one.size() != other.size()) return false;
  double squared_norm = 0;
  double squared_difference = 0;
  for (std::uint64_t offset = 0; offset < one.size(); offset += piece_bytes) {
    const std::uint64_t bytes = std::min(piece_bytes, one.size() - offset);
    std::vector<std::uint32_t> ours((bytes + sizeof(float) - 1) / sizeof(float));
    std::vector<std::uint32_t> theirs(ours.size());
    one.read(offset, std::as_writable_bytes(std::span(ours)).first(bytes));
    other.read(offset, std::as_writable_bytes(std::span(theirs)).first(bytes));
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] == theirs[i]) continue;
      const double value = std::bit_cast<float>(ours[i]);
      const double difference = value - std::bit_cast<float>(theirs[i]);
      squared_norm += value * value;
      squared_difference += difference * difference;
    }
  }
  return std::isfinite(squared_norm) && squared_difference <= tolerance * tolerance * squared_norm;
}

}  // namespace

bool differ_only_by_rounding(const std::string& name, const Source& one, const Source& other) {
  if (name.ends_with(".png")) return true;
  if (!is_text(one) || !is_text(other)) return are_close_floats(one, other);
  return are_close_texts(read_piece(one, 0, max_text_bytes), read_piece(other, 0, max_text_bytes));
}

}  // namespace traygrid::runner
