// What it takes to fit one set of positions to another.
#pragma once

#include <span>

#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md {

using Rotation = std::array<float, 9>;  // Row by row.

Vector centroid(std::span<const Position> positions, std::span<const int> selection);

// The rotation R that makes Σ |R p - q|² least, from Σ p_i q_j at 3 i + j. It is never a reflection.
Rotation best_rotation(const std::array<double, 9>& covariance);

}  // namespace traygrid::md
