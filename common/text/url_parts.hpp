// URLs, and the pieces of their paths and queries.
#pragma once

#include <string>
#include <string_view>

namespace traygrid {

// http(s)://HOST[:PORT], where HOST may be an IPv6 address in brackets.
struct Url {
  bool tls = true;
  std::string host;
  int port = 0;

  static Url parse(std::string_view text);  // Throws bad_input.
  std::string authority() const;
  std::string text() const;
};

// Takes everything up to `separator` off the front of `text`, and the separator too.
std::string_view take_until(std::string_view& text, char separator);

// Escapes each byte but ASCII letters, digits, "-._~" and those in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");

// Text with a "%" that begins no escape stays as it is.
std::string percent_decoded(std::string_view text);

}  // namespace traygrid
