// Says which atoms are bonded to which.
#pragma once

#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {

constexpr double longest_bond_to_hydrogen = 1.45;

inline bool is_solvent(const Atom& atom) { return atom.kind == Kind::water || atom.kind == Kind::ion; }

// Water and ions are bonded to no other residue, however close it is.
inline bool may_be_bonded(const Atom& one, const Atom& other) {
  return one.residue == other.residue || !(is_solvent(one) || is_solvent(other));
}

// Gives the topology's bonds, or else guesses them from the structure's positions. Each is there both ways
// round, and they are sorted.
std::vector<Bond> find_bonds(const Structure& structure);

}  // namespace traygrid::md
