// Adds charge × position on the processor, in double precision.
#pragma once

#include <span>

#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md::dipole {

// Each charge has a position.
Vector moment_on_cpu(std::span<const double> charges, std::span<const Position> positions);

}  // namespace traygrid::md::dipole
