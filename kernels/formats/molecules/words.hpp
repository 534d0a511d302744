// Takes lines apart, quickly enough for trajectories of gigabytes.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace traygrid::md {

inline bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_letter(char letter) {
  return (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z');
}

// Takes the first word off `text`; it is empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  std::size_t size = 0;
  while (size < text.size() && !is_blank(text[size])) ++size;
  const std::string_view word = text.substr(0, size);
  text.remove_prefix(size);
  return word;
}

inline std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) words.push_back(word);
  return words;
}

inline bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    if (take_word(words) == word) return true;
  }
  return false;
}

// What follows the first `mark` in `text`; nothing if there is none.
inline std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t start = text.find(mark);
  return start == std::string_view::npos ? "" : text.substr(start + mark.size());
}

// The number that is all of `text`.
template <typename Number>
std::optional<Number> parse(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace traygrid::md
