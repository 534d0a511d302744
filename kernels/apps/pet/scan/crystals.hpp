// A scanner's crystals, from a text map or a look-up table of YRT-PET.
#pragma once

#include <compare>
#include <cstdint>
#include <span>

#include "kernels/apps/pet/geometry.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::pet {

inline constexpr std::size_t most_crystals = 1 << 20;
inline constexpr double farthest_mm = 1e4;  // Of any coordinate.
inline constexpr float deepest_crystal_mm = 35;
inline constexpr float map_slack_mm = 0.01F;  // Maps are rounded.

// A crystal's name in a SAFIR file.
struct Address {
  std::int32_t layer = 0;
  std::int32_t ring = 0;
  std::int32_t detector = 0;

  auto operator<=>(const Address&) const = default;  // NOLINT(modernize-use-nullptr): it has no pointer.
};

struct Crystal {
  Vector position{};
  Vector face{};  // Normal to its front, and as long as that has square millimetres.
  Address address;
  std::int32_t ring = 0;                           // Counted along z, whatever its address says.
  std::int32_t last_partner_ring = most_crystals;  // It is paired with no crystal in a later ring.
  float efficiency = 1;  // Its share of the photons that meet its face. Layers share them evenly.
  float singles = 1;     // Its rate of single photons, relative to the others'.
  std::int32_t row = 0;  // Its place in the file, from 0.

  bool is_dead() const { return efficiency == 0; }
};

using Pair = std::array<std::uint32_t, 2>;  // Places in the list of crystals.

// Those of a map without rings and detectors are all in this ring, and numbered in the file's order.
inline constexpr std::int32_t no_ring = -1;

// In the order of their addresses. Until `measure_faces`, a face is the file's normal, or zero.
std::vector<Crystal> read_crystals(const Files& files, const std::string& name);

Box box_around(std::span<const Crystal> crystals);

// Finds each face from the nearest crystals beside it, and the rings and layers. Returns the typical distance
// between neighbours.
float measure_faces(std::vector<Crystal>& crystals);

}  // namespace traygrid::pet
