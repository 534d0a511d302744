// What travels between the packs in each iteration. Both kinds are cut off at the resolution that
// the iteration uses, and rounded.
#pragma once

#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/workshop.hpp"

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

// A map, or a 2D class, that images are matched against. It is a spectrum, and so serves any box that is as
// wide in Å.
struct Reference {
  int radius = 0;
  bool solid = true;
  Rounded spectrum;

  static std::uint64_t bytes(int radius);
  static Reference of(Engine& engine, const Map& map, int box, int radius);
  Spectrum in_box(int box) const;
  static bool agree(const Reference& one, const Reference& other);
};

// What projections of these classes are read from, below `radius`, for images of this box.
Spectra model_of(Workshop& shop, std::span<const Reference> classes, int box, int radius);

}  // namespace traygrid::cryoem
