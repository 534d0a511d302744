// Text from users, packs and peers, made safe to show.
#pragma once

#include <string>
#include <string_view>

namespace traygrid {

// `text` with each control character but those in `kept` spelt out (\x1b), so that it cannot drive a
// terminal.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace traygrid
