// Places ions one after another, each at the free point of a grid where its energy is lowest.
//
// A device's map of the potential only narrows the choice. The points that might be the lowest are summed
// again in double precision, so the sites depend neither on the device nor on the method of that map.
#pragma once

#include "kernels/apps/md/fields/field.hpp"
#include "kernels/devices/raw_vector.hpp"

namespace traygrid::md::fields {

struct IonRules {
  int count = 0;
  double charge = 0;
  double from_atoms = 0;  // An ion keeps at least this distance from every atom,
  double between = 0;     // and this one from every other ion.
  // If there is a cell, distances are those to the nearest image, and the ions lie in the cell around
  // `middle`.
  std::optional<Cell> cell;
  Vector middle{};
};

// `map` has the potential of the `atoms` as [z][y][x]. Gives the ions in their order, and fewer than the
// rules ask for if the room runs out.
std::vector<Vector> place_ions(std::span<const Term> atoms, const Grid& grid, RawVector<float> map,
                               const IonRules& rules, int threads);

}  // namespace traygrid::md::fields
