#pragma once

#include <optional>
#include <string>

#include "common/base/table.hpp"

namespace traygrid {

// Cells reach the user's program as written, and most programs read "0,5" as 0 without complaint. Gives a
// warning if a column holds only numbers, and some have a comma.
std::optional<std::string> decimal_comma_warning(const Table& table);

}  // namespace traygrid
