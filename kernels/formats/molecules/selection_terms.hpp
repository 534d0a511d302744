// The terms of a selection. All functions throw bad_input with the cause alone.
#pragma once

#include <span>
#include <string_view>

#include "kernels/formats/molecules/selection.hpp"

namespace traygrid::md {

// Each is a part of the selection's text, and they are in its order.
using Tokens = std::span<const std::string_view>;

// A keyword and its values: "protein", "name CA C*", "resid 1 to 10".
Mask match_term(const Scene& scene, std::string_view keyword, Tokens values);

// "name ne CA", or "sqr(x - 5) + sqr(y) < 25".
bool is_comparison_sign(std::string_view token);
Mask match_comparison(const Scene& scene, Tokens tokens);

// The atoms for which `keyword` has a value that it has for one of the `chosen`.
Mask match_same(const Scene& scene, std::string_view keyword, const Mask& chosen);

// The atoms that are at most `distance` from one of the `chosen`, or with a `cell` from one's image.
Mask match_near(const Scene& scene, double distance, const Mask& chosen, const std::optional<Cell>& cell);

}  // namespace traygrid::md
