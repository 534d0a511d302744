// Text from users, packs and peers, made safe to show.
#pragma once

#include <string>
#include <string_view>

namespace traygrid {

// `text` with each control character but those in `kept` spelt out (\x1b, \u202e), so that it can neither
// drive a terminal nor turn a line round. So is each byte that is not UTF-8.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace traygrid
