#include "common/protocol/json_writer.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "common/base/text.hpp"
#include "common/text/printable.hpp"

namespace traygrid::json {
namespace {

using Json = nlohmann::json;

bool is_plain(unsigned char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; }

// JSON allows these controls as they are, but it is also read in terminals.
std::string with_controls_escaped(const std::string& json) {
  return printable(replace_all(json, "\x7f", "\\u007f"), "\n");
}

std::string quoted(std::string_view text, Json::error_handler_t if_invalid) {
  return Json(text).dump(-1, ' ', false, if_invalid);
}

}  // namespace

void Writer::null() {
  begin_value();
  text_ += "null";
}

void Writer::boolean(bool flag) {
  begin_value();
  text_ += flag ? "true" : "false";
}

void Writer::integer(std::int64_t number) {
  begin_value();
  const fmt::format_int digits(number);
  text_.append(digits.data(), digits.size());
}

void Writer::number(double number) {
  if (!std::isfinite(number)) return null();
  begin_value();
  fmt::format_to(std::back_inserter(text_), "{}", number == 0 ? 0.0 : number);  // Without a sign on zero.
}

void Writer::text(std::string_view text) {
  begin_value();
  if (std::ranges::all_of(text, is_plain)) {
    text_.append(1, '"').append(text).append(1, '"');
  } else {
    text_ += with_controls_escaped(quoted(text, Json::error_handler_t::replace));
  }
}

Writer& Writer::key(std::string_view name) {
  text(name);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

std::string Writer::finish(Layout layout) && {
  return layout == Layout::indented ? with_controls_escaped(Json::parse(text_).dump(2)) : std::move(text_);
}

void Writer::begin_value() {
  if (std::exchange(needs_comma_, true)) text_ += ',';
}

void Writer::open(char bracket) {
  begin_value();
  text_ += bracket;
  needs_comma_ = false;
}

void Writer::close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
}

bool can_carry(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }) ||
         quoted(text, Json::error_handler_t::ignore) == quoted(text, Json::error_handler_t::replace);
}

}  // namespace traygrid::json
