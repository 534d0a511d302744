// What travels between a refinement's packs in each iteration. Both kinds are cut off at the resolution that
// the iteration uses, and rounded.
#pragma once

#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"

namespace traygrid::cryoem {

// Sums and maps follow from the poses, of which a few may differ between two runs.
inline constexpr double refinement_tolerance = 0.2;

// A pack that has no particles of a half has no layers for it.
struct HalfSums {
  struct StoredLayer {
    Rounded values;
    Rounded weights;
  };
  using Stored = std::array<std::vector<StoredLayer>, 2>;

  std::array<Sums::Layers, 2> halves;

  static std::uint64_t bytes_of_half(const Lattice& lattice);
  Stored stored() const;
  static HalfSums restored(const Stored& stored);
  static bool agree(const HalfSums& one, const HalfSums& other);
};

// The map that a half's images are matched against.
struct Reference {
  int radius = 0;
  Rounded spectrum;

  static std::uint64_t bytes(int radius);
  static Reference of(Engine& engine, const Map& map, int box, int radius);
  Map map(Engine& engine, int box) const;
  static bool agree(const Reference& one, const Reference& other);
};

}  // namespace traygrid::cryoem
