// Shrake and Rupley's method: an atom's area is that of its sphere, times the share of some evenly spread
// points on it that lie in no other sphere.
#pragma once

#include "kernels/apps/md/sasa/points.h"
#include "kernels/apps/md/shared/search.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md::sasa {

// Gives the number of exposed points, as [frame][centre]. The `radii` are those of the partners, and the
// first partners must be the centres.
std::vector<int> count_exposed(tg::Pack& pack, std::span<const Search> frames,
                               const std::vector<float>& radii);

}  // namespace traygrid::md::sasa
