// The terms of a selection, each a keyword and its values: "protein", "name CA C*", "resid 1 to 10".
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/md/system/structure.hpp"

namespace traygrid::md {

// For each atom, whether it is selected.
using Mask = std::vector<std::uint8_t>;

bool is_keyword(std::string_view word);

// Throws bad_input with the cause alone.
Mask match_term(const Structure& structure, std::string_view keyword,
                std::span<const std::string_view> values);

}  // namespace traygrid::md
