// Text as people save and type it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace traygrid {

// A text file as UTF-8, without a byte-order mark and with "\n" for every line end. A file without a mark is
// UTF-8 or, failing that, Windows-1252. Throws bad_input, naming `file_name`, for a file that is not text.
std::string decode_text(std::string_view bytes, std::string_view file_name);

// Converts with the system's library. Gives nothing if `bytes` are not valid in `encoding`, an iconv name.
std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding);

// Without spaces and tabs at either end.
std::string_view trim(std::string_view text);

// With the letters A to Z in lower case.
std::string lower_case(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// The start of `text`, short enough to quote in a message.
std::string excerpt(std::string_view text);

// The finite number that is all of `text`, with a point or a comma before its decimals.
std::optional<double> parse_decimal(std::string_view text);

}  // namespace traygrid
