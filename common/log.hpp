// The servers' log, on stderr. Control characters in messages are made harmless.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace traygrid::log {

enum class Level { info, warning };

void write(Level level, std::string_view message);
void keep_to_warnings();

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace traygrid::log
