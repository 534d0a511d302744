// What an app says about itself. Help, the checks on what is typed, the web form and Python's arguments all
// come from this.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/kit/plugin.h"

namespace tg {

template <typename T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

// The shortest text that reads back as the same number.
std::string text_of(Number auto number) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(&text.front(), &text.back(), number).ptr};
}

// Text that may be left out. A number stands for itself as it would be typed.
class Text {
 public:
  Text() = default;
  Text(const char* text) : text_(text == nullptr ? std::nullopt : std::optional<std::string>(text)) {}
  Text(std::string text) : text_(std::move(text)) {}
  Text(Number auto number) : text_(text_of(number)) {}

  const char* c_str() const { return text_ ? text_->c_str() : nullptr; }

 private:
  std::optional<std::string> text_;
};

// These two are tg_option and tg_plugin of plugin.h, which explains their members.
struct Option {
  Text name{};
  std::int32_t type = TG_TEXT;
  std::uint32_t flags = 0;
  Text placeholder{};
  Text help{};
  Text fallback{};
  Text choices{};
  double least = 0;
  double most = 0;
};

struct Description {
  Text name{};
  std::int32_t version = 1;
  Text summary{};
  Text example{};
  std::vector<Option> options{};
  double tolerance = 0;
  double timeout_seconds = 0;
};

inline Option flag(Text name, Text help) {
  return {.name = std::move(name), .type = TG_FLAG, .help = std::move(help)};
}

// The first of the choices, which have '|' between them, is the default.
inline Option choice(Text name, const std::string& choices, Text help) {
  return {.name = std::move(name),
          .type = TG_CHOICE,
          .placeholder = "NAME",
          .help = std::move(help),
          .fallback = choices.substr(0, choices.find('|')),
          .choices = choices};
}

struct Bounds {
  double least = 0;
  double most = 0;
};

inline Option number(Text name, Text placeholder, Bounds bounds, Text help, Text fallback = {}) {
  return {std::move(name), TG_NUMBER,  0, std::move(placeholder), std::move(help), std::move(fallback), {},
          bounds.least,    bounds.most};
}

inline Option integer(Text name, Bounds bounds, Text help, Text fallback = {}) {
  return {std::move(name), TG_INTEGER, 0, "N", std::move(help), std::move(fallback), {},
          bounds.least,    bounds.most};
}

// A file that is typed without a flag, and must be given.
inline Option file_argument(Text name, Text placeholder, Text help) {
  return {.name = std::move(name),
          .type = TG_FILE,
          .flags = TG_POSITIONAL | TG_REQUIRED,
          .placeholder = std::move(placeholder),
          .help = std::move(help)};
}

}  // namespace tg
