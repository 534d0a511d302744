#pragma once

#include "kernels/md/fields/field.hpp"

namespace traygrid::md::fields {

// At most so many of the terms and their periodic images reach the grid. Throws bad_input if they are too
// many.
double terms_in_a_frame(const Field& field, const Grid& grid);

Plan plan_field(const Recipe& recipe, const PlanContext& context);

}  // namespace traygrid::md::fields
