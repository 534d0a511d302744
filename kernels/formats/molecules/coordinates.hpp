// Loops over all positions of a frame, with vector instructions. Reading a plain file consists of little
// else.
#pragma once

#include <span>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md {

// The three are equally long.
std::vector<Position> interleave_axes(std::span<const float> xs, std::span<const float> ys,
                                      std::span<const float> zs);

// Says whether no coordinate is NaN, or farther from 0 than `most`.
bool are_all_within(std::span<const Position> positions, float most);

}  // namespace traygrid::md
