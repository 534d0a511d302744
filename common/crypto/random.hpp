#pragma once

#include <string>

namespace traygrid {

// 192 unguessable bits as hexadecimal digits: a token, or a name that nothing else has.
std::string random_token();

}  // namespace traygrid
