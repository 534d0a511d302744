// Answers go to stdout, and all talk to stderr.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace traygrid::cli {

// As it is. Ends the program quietly if the reader, such as `head`, has had enough.
void print(std::string_view text);

// Like `print`, but a terminal gets no control characters other than line ends and tabs.
void print_untrusted(std::string_view text);

// One line on stderr, with control characters made harmless.
void say_line(std::string_view line);

template <typename... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  say_line(fmt::format(format, std::forward<Args>(args)...));
}

// A time in the form of RFC 3339, as a table shows it.
std::string readable_time(std::string iso);

using Cells = std::vector<std::string>;

// Aligned columns, with control characters made harmless.
std::string format_table(const std::vector<Cells>& rows);

}  // namespace traygrid::cli
