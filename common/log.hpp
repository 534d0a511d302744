// The servers' log, on stderr. Control characters in messages are made harmless.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace traygrid::log {

enum class Level { info, warning };

void write(Level level, std::string_view message);
void keep_to_warnings();

// Like `write`, but the observer never sees the line. It is for what only the machine's owner may read.
void write_privately(Level level, std::string_view message);
// Has `observer` called with each line from now on, on the thread that writes it. Null ends that.
using Observer = void (*)(Level level, std::string_view message);
void observe(Observer observer);

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace traygrid::log
