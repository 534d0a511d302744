#include "common/config_file.hpp"

#include <algorithm>

// toml++ 3.3 asserts, or lets the compiler assume, things that a malformed file makes false. Without that it
// goes on to report the error.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/os/host.hpp"

namespace traygrid {
namespace {

// toml++ follows the parts of a dotted key by recursion, and sets no bound of its own.
constexpr std::ptrdiff_t most_dots = 4000;

constexpr std::string_view quoting_advice =
    R"(Text needs quotes, as in name = "desk", and text with backslashes single ones, as in data = 'C:\grid')";

std::string text_of(std::string text, const std::string& place) {
  const auto is_control = [](unsigned char each) { return each < ' '; };
  if (std::ranges::any_of(text, is_control))
    throw bad_input("{}: the text holds a control character, such as \\t or \\n. {}", place, quoting_advice);
  const char* home_variable = os_name() == "windows" ? "USERPROFILE" : "HOME";
  if (text.starts_with("~/")) text.replace(0, 1, environment_variable(home_variable).value_or("~"));
  return text;
}

std::string word_of(const toml::node& value, const std::string& place) {
  if (const auto* text = value.as_string()) return text_of(text->get(), place);
  if (const auto* number = value.as_integer()) return fmt::format("{}", number->get());
  if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  throw bad_input("{}: an option takes text in quotes, a number, true or false, or a list of those", place);
}

toml::table parse_toml(const std::string& text, const std::string& file_name) {
  if (std::ranges::count(text, '.') > most_dots)
    throw bad_input("{} is too long for a file of options: it has more than {} dots", file_name, most_dots);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw bad_input("{} line {} is not TOML: {}. {}", file_name, error.source().begin.line,
                    error.description(), quoting_advice);
  }
}

}  // namespace

std::vector<ConfigEntry> parse_config_file(std::string_view bytes, const std::string& file_name) {
  std::vector<ConfigEntry> entries;
  for (const auto& [key, value] : parse_toml(decode_text(bytes, file_name), file_name)) {
    ConfigEntry entry{.option = replace_all(std::string(key.str()), "_", "-"),
                      .place = fmt::format("{} line {}", file_name, key.source().begin.line)};
    if (value.is_table())
      throw bad_input("{}: put the options at the top, not under [{}]", entry.place, key.str());
    if (std::ranges::count(entries, entry.option, &ConfigEntry::option) > 0)
      throw bad_input("{}: '{}' is set twice; keep one", entry.place, entry.option);
    if (const toml::array* list = value.as_array()) {
      for (const toml::node& item : *list) entry.values.push_back(word_of(item, entry.place));
    } else {
      entry.values.push_back(word_of(value, entry.place));
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace traygrid
