// Text as people save and type it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

// Gives a file of UTF-8 without its byte-order mark, and with "\n" for every line end. Throws bad_input for
// any other file, with `file_name` and then `way_out`.
std::string decode_text(std::string_view bytes, std::string_view file_name,
                        std::string_view way_out = "save it as UTF-8");

// Gives nothing if `bytes` are not valid in `encoding`. Throws `unavailable` unless iconv knows that name.
std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding);

// Without spaces and tabs at either end.
std::string_view trim(std::string_view text);

// With the letters A to Z in lower case.
std::string lower_case(std::string_view text);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Gives what stands before, between and after the separators, so there is always one piece at least.
std::vector<std::string> split_text(std::string_view text, char separator);

// Likewise, but without an empty last piece, as for lines.
std::vector<std::string> split_list(std::string_view text, char separator);

// Gives at most so many bytes of the start of `text`, and never half a letter.
std::string_view cut_to(std::string_view text, std::size_t most_bytes);

// A shell reads this back as one word.
std::string shell_quoted(std::string_view text);

// The start of `text`, short enough to quote in a message.
std::string excerpt(std::string_view text);

// The finite number that is all of `text`, with a point or a comma before its decimals.
std::optional<double> parse_decimal(std::string_view text);

}  // namespace traygrid
