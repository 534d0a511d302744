#include "kernels/formats/molecules/bonds.hpp"

#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/formats/molecules/radii.hpp"
#include "kernels/formats/molecules/selection.hpp"

namespace traygrid::md {
namespace {

constexpr double bond_in_radii = 0.6;  // A bond is shorter than this share of two van der Waals radii.
constexpr double farthest_bonded_atom = 2.5;
constexpr double farthest_bonded_dummy = 0.8;

// Gives the distance within which the two are bonded.
double bonding_distance(const Atom& one, const Atom& other) {
  const auto is_either = [&](auto is_such) { return is_such(one) || is_such(other); };
  if (!may_be_bonded(one, other)) return 0;
  if (one.alternative != other.alternative && one.alternative != ' ' && other.alternative != ' ') return 0;
  if (one.element <= 1 && other.element <= 1) return 0;
  if (is_either([](const Atom& atom) { return atom.site == Site::dummy; })) return farthest_bonded_dummy;
  if (one.element == 1 || other.element == 1) return longest_bond_to_hydrogen;
  return bond_in_radii * (radius_of(one) + radius_of(other));
}

std::vector<Bond> guess_bonds(const Structure& structure) {
  const Selection atoms = atoms_where(structure, [](const Atom& atom) { return atom.site != Site::bead; });
  const Lattice lattice(structure.is_experimental ? std::nullopt : structure.cell);
  const Neighbours neighbours(structure.positions, atoms, lattice, farthest_bonded_atom);
  std::vector<Bond> bonds;
  for (const int atom : atoms) {
    const Vector place = lattice.wrapped(to_vector(structure.positions[atom]));
    neighbours.for_each_near(place, [&](const Neighbour& other) {
      if (other.atom > atom && length(minus({other.x, other.y, other.z}, place)) <
                                   bonding_distance(structure.atoms[atom], structure.atoms[other.atom]))
        bonds.push_back({atom, other.atom});
    });
  }
  return bonds;
}

}  // namespace

std::vector<Bond> find_bonds(const Structure& structure) {
  std::vector<Bond> bonds;
  for (const auto [one, other] : structure.bonds.empty() ? guess_bonds(structure) : structure.bonds)
    bonds.insert(bonds.end(), {{one, other}, {other, one}});
  std::ranges::sort(bonds);
  bonds.erase(std::unique(bonds.begin(), bonds.end()), bonds.end());
  return bonds;
}

}  // namespace traygrid::md
