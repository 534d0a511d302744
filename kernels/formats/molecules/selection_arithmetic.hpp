// One side of a comparison in a selection, such as "sqr(x - 5) + sqr(y)".
#pragma once

#include "kernels/formats/molecules/selection.hpp"

namespace traygrid::md {

// Gives its value for each atom. Throws bad_input with the cause alone.
std::vector<double> evaluate(const Scene& scene, std::string_view text);

}  // namespace traygrid::md
