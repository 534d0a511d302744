// XTC's way to pack positions, which it first rounds to integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md {

struct XtcPacking {
  double unit = 0;  // Of the integers, in Å.
  std::array<std::int32_t, 3> least{};
  std::array<std::int32_t, 3> greatest{};
  int step_bits = 0;  // At the start.
};

// Nothing if the bytes are not `atoms` positions.
std::optional<std::vector<Position>> unpack_xtc(const XtcPacking& packing, std::span<const std::byte> bytes,
                                                std::size_t atoms);

}  // namespace traygrid::md
