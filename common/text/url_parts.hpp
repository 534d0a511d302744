// The pieces of a URL's path and query.
#pragma once

#include <string>
#include <string_view>

namespace traygrid {

// Takes everything up to `separator` off the front of `text`, and the separator too.
std::string_view take_until(std::string_view& text, char separator);

// Escapes each byte but ASCII letters, digits, "-._~" and those in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");

// A "%" that begins no escape stays as it is.
std::string percent_decoded(std::string_view text);

}  // namespace traygrid
