// A mean over frames shows a solute's surroundings only if the solute is held still.
#pragma once

#include "kernels/formats/molecules/grouping.hpp"
#include "kernels/formats/molecules/rotation.hpp"

namespace traygrid::md::fields {

// The turn about `from`, and the step from there to `to`, that bring some atoms nearest to their reference.
struct Fit {
  // `reference` has a position for each of `atoms`.
  static Fit of(std::span<const Position> positions, const Selection& atoms,
                std::span<const Position> reference);
  Vector turn(const Vector& vector) const;
  Vector move(const Position& position) const { return plus(turn(minus(to_vector(position), from)), to); }

  Rotation rotation{};
  Vector from{};
  Vector to{};
};

struct Solute {
  Selection atoms;     // None if nothing stands out from the rest, as in a liquid or a crystal.
  bool moves = false;  // As a whole, by more than its changes of shape would hide.
};

// Looks for a protein or nucleic acid with its complex, or else for one molecule that is much larger than the
// others. Links the atoms of what it finds.
Solute find_solute(const Structure& structure, std::span<const Sample> samples, Grouping& grouping);

}  // namespace traygrid::md::fields
