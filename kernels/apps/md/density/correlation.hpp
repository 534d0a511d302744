// `density --correlate`: Pearson's correlation between each frame's density and a map, on the map's own grid.
#pragma once

#include "kernels/apps/md/fields/field.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::md::density {

// The field gives the atoms' weights, the frames and their placing.
std::vector<std::string> check_correlation(const tg::Step& step, const fields::Field& field);
tg::Next plan_correlation(tg::Plan& plan, const fields::Field& field);

}  // namespace traygrid::md::density
