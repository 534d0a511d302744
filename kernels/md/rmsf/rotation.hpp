#pragma once

#include "kernels/md/rmsf/sums.hpp"

namespace traygrid::md {

// The rotation R that makes Σ |R p - q|² least, from Σ p_i q_j at 3 i + j. It is never a reflection.
Rotation best_rotation(const std::array<double, 9>& covariance);

}  // namespace traygrid::md
