// A mail of plain text, in the form that every mail server passes on unchanged.
#pragma once

#include <string>
#include <string_view>

namespace traygrid::notify {

struct Mail {
  std::string from;  // Both are plain addresses.
  std::string to;
  std::string subject;  // Both are any text in UTF-8.
  std::string text;
};

// The headers and the body, in short lines of ASCII (RFC 5322, 2045 and 2047).
std::string format_mail(const Mail& mail);

// The longest start of `text` that has `max_bytes` at most, and does not end within a letter.
std::string_view whole_letters(std::string_view text, std::size_t max_bytes);

}  // namespace traygrid::notify
