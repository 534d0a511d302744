#include "common/base/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

constexpr std::string_view byte_order_mark = "\uFEFF";
constexpr std::string_view dos_end_of_file = "\x1A";

bool is_workbook(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0");
}

}  // namespace

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  constexpr std::size_t most_growth = 3;  // One byte may stand for a letter that takes three.
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw unavailable("this system cannot convert {} text", encoding);
  std::string text((encoding == std::string_view("UTF-8") ? 1 : most_growth) * bytes.size(), '\0');
  char* input = const_cast<char*>(bytes.data());
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  text.resize(text.size() - output_left);
  return input_left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

std::string decode_text(std::string_view bytes, std::string_view file_name, std::string_view way_out) {
  if (is_workbook(bytes)) {
    throw bad_input("{} is a workbook or an archive, not text: save the sheet as \"CSV UTF-8\"", file_name);
  }
  const std::optional<std::string> converted = to_utf8(bytes, "UTF-8");
  if (!converted || converted->find('\0') != std::string::npos) {
    throw bad_input("{} is not plain text in UTF-8: {}", file_name, way_out);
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

std::vector<std::string> split_text(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1)
    pieces.emplace_back(text.substr(start, text.find(separator, start) - start));
  return pieces;
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> pieces = split_text(text, separator);
  if (pieces.back().empty()) pieces.pop_back();
  return pieces;
}

std::string_view cut_to(std::string_view text, std::size_t most_bytes) {
  while (most_bytes > 0 && most_bytes < text.size() && (text[most_bytes] & 0xC0) == 0x80) --most_bytes;
  return text.substr(0, most_bytes);
}

std::string shell_quoted(std::string_view text) { return '\'' + replace_all(text, "'", "'\\''") + '\''; }

std::string excerpt(std::string_view text) {
  constexpr std::size_t max_bytes = 60;
  const std::string start(cut_to(text, std::min(text.find('\n'), max_bytes)));
  return start.size() == text.size() ? start : start + "...";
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
