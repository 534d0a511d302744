#pragma once

#include "kernels/md/fields/field.hpp"

namespace traygrid::md::fields {

Plan plan_field(const Recipe& recipe, const PlanContext& context);

}  // namespace traygrid::md::fields
