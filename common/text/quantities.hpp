// Sizes, durations and counts as people type and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traygrid {

// Decimal digits, with an optional minus sign, and nothing else.
std::optional<std::int64_t> parse_integer(std::string_view text);

// "512M", "1.5 GB", "2GiB" or plain bytes. Units are powers of 1024. Throws bad_input.
std::uint64_t parse_size(std::string_view text);

// "500ms", "20s", "1h30m", "2d", "1:30:00" or plain seconds. Throws bad_input.
std::chrono::milliseconds parse_duration(std::string_view text);

std::string format_size(std::uint64_t bytes);
std::string format_duration(std::chrono::duration<double> time);

// "1 pack", "3 packs".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace traygrid
