#pragma once

#include <string>
#include <string_view>

namespace traygrid {

std::string to_base64(std::string_view bytes);

// Throws bad_input unless `text` is padded base64 on one line.
std::string from_base64(std::string_view text);

}  // namespace traygrid
