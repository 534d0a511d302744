#include "common/base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\uFEFF";
constexpr std::string_view dos_end_of_file = "\x1A";

std::optional<std::string> convert(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    return to_utf8(bytes, "UTF-32");
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return to_utf8(bytes, "UTF-16");
  if (auto text = to_utf8(bytes, "UTF-8")) return text;
  return bytes.starts_with(byte_order_mark) ? std::nullopt : to_utf8(bytes, "WINDOWS-1252");
}

bool is_workbook(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0");
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view file_name) {
  if (is_workbook(bytes)) {
    throw bad_input("{} is a workbook or an archive, not text: save the sheet as \"CSV UTF-8\"", file_name);
  }
  const std::optional<std::string> converted = convert(bytes);
  if (!converted || converted->find('\0') != std::string::npos) {
    throw bad_input("{} is not text in a known encoding: save it as plain text or CSV, in UTF-8", file_name);
  }
  std::string_view whole = *converted;
  if (whole.ends_with(dos_end_of_file)) whole.remove_suffix(1);
  std::string text = replace_all(replace_all(whole, byte_order_mark, ""), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  result.reserve(text.size());
  for (auto found = text.find(from); found != std::string_view::npos; found = text.find(from)) {
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  result.append(text);
  return result;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t max_bytes = 60;
  std::size_t end = std::min({text.find('\n'), text.size(), max_bytes});
  if (end == text.size()) return std::string(text);
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Never in the middle of a letter.
  return std::string(text.substr(0, end)) + "...";
}

std::optional<double> parse_decimal(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const std::string digits = replace_all(text, ",", ".");
  const char* const end = digits.data() + digits.size();
  double number = 0;
  const auto [stop, problem] = std::from_chars(digits.data(), end, number);
  if (problem != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace traygrid
