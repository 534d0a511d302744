// Tells what each residue is from the atoms that it has, and from its name where too few of them are there.
#include "kernels/formats/molecules/residues.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/lattice.hpp"
#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {
namespace {

using Residue = std::span<Atom>;

constexpr double longest_bond = 2.2;
constexpr std::string_view martini_waters = "W WF PW SW TW WN";

bool is_same_residue(const Atom& one, const Atom& other) {
  return one.residue_number == other.residue_number && one.insertion == other.insertion &&
         one.residue_name == other.residue_name && one.chain == other.chain && one.segment == other.segment;
}

bool has(Residue residue, std::string_view names) {
  return std::ranges::any_of(residue, [&](const Atom& atom) { return is_among(atom.name, names); });
}

bool is_bead_water(Residue residue) {
  return is_among(residue[0].residue_name, martini_waters) && is_among(residue[0].name, martini_waters);
}

bool has_bead_names(Residue residue) {
  return is_bead_water(residue) || has(residue, "BB BB1 BB2 BAS") ||
         (is_amino_acid(residue[0].residue_name) && has(residue, "SC1")) ||
         (has(residue, "GL1 AM1") && has(residue, "GL2 AM2")) || (has(residue, "ROH") && has(residue, "R1"));
}

// The atoms of a metal or a salt are far apart too, but they are named for their elements.
bool is_spaced_like_beads(Residue residue, std::span<const Position> positions, const Lattice& lattice) {
  const auto is_symbol = [](const Atom& atom) {
    return find_element(atom.name.substr(0, atom.name.find_first_of("0123456789+-_"))) > 0;
  };
  if (residue.size() < 3 || positions.empty() || is_amino_acid(residue[0].residue_name) ||
      is_nucleotide(residue[0].residue_name) || std::ranges::any_of(residue, &Atom::element) ||
      std::ranges::all_of(residue, is_symbol))
    return false;
  const auto are_bonded = [&](const Position& one, const Position& next) {
    return lattice.distance(one, next) < longest_bond;
  };
  return std::ranges::adjacent_find(positions, are_bonded) == positions.end();
}

// Among beads, an ion is one too.
void mark_beads(Structure& structure, std::span<const Residue> residues) {
  const Lattice lattice(structure.cell);
  std::size_t beads = 0;
  for (const Residue residue : residues) {
    if (residue[0].residue_name.empty()) continue;
    std::span<const Position> positions = structure.positions;
    if (!positions.empty())
      positions = positions.subspan(residue.data() - residues[0].data(), residue.size());
    if (!has_bead_names(residue) && !is_spaced_like_beads(residue, positions, lattice)) continue;
    for (Atom& atom : residue) atom.site = Site::bead;
    beads += residue.size();
  }
  if (2 * beads <= structure.atoms.size()) return;
  for (const Residue residue : residues) {
    if (residue.size() == 1) residue[0].site = Site::bead;
  }
}

// A guess is slow, and a system has few different names.
using Guesses = std::unordered_map<std::string, int>;
int remembered_guess(const Atom& atom, Guesses& guesses) {
  const auto [guess, is_new] = guesses.try_emplace(atom.name + '\n' + atom.residue_name);
  if (is_new) guess->second = guess_element(atom.name, atom.residue_name);
  return guess->second;
}

void settle_element(Atom& atom, bool has_masses, Guesses& guesses) {
  if (atom.site == Site::bead) {
    atom.element = 0;
    return;
  }
  if (atom.element == 0 && !has_masses) atom.element = remembered_guess(atom, guesses);
  if (atom.mass == 0 && !has_masses) atom.mass = element_mass(atom.element);
  if (atom.element == 0 && (has_masses ? atom.mass < lightest_atom : is_dummy(atom.name, atom.residue_name)))
    atom.site = Site::dummy;
}

bool is_built_like_water(Residue residue) {
  const auto count = [&](int element) { return std::ranges::count(residue, element, &Atom::element); };
  return count(8) == 1 && count(1) == 2 &&
         std::ranges::count(residue, Site::dummy, &Atom::site) + 3 == std::ssize(residue);
}

bool is_ion(Residue residue) {
  if (residue.size() > 1) return false;
  const Atom& atom = residue[0];
  if (atom.site == Site::bead) return is_among(atom.residue_name, "ION NA CL CA NA+ CL-");
  return !is_among(element_symbol(atom.element), "X H C N O P S He Ne Ar Kr Xe");
}

Kind kind_of(Residue residue) {
  const std::string& name = residue[0].residue_name;
  if (is_water(name) || is_bead_water(residue) || is_built_like_water(residue)) return Kind::water;
  if (name.empty()) return Kind::other;
  if (is_amino_acid(name) || has(residue, "BB") ||
      (has(residue, "N") && has(residue, "CA") && has(residue, "C") && has(residue, "O OT1 OC1 O1 OXT")))
    return Kind::protein;
  if (is_nucleotide(name) || (has(residue, "C3' C3*") && has(residue, "C4' C4*") && has(residue, "C5' C5*") &&
                              has(residue, "O3' O3*")))
    return Kind::nucleic;
  return is_ion(residue) ? Kind::ion : Kind::other;
}

}  // namespace

void complete_atoms(Structure& structure) {
  std::vector<Residue> residues;
  for (Residue rest = structure.atoms; !rest.empty(); rest = rest.subspan(residues.back().size())) {
    const auto end =
        std::ranges::find_if(rest, [&](const Atom& atom) { return !is_same_residue(rest[0], atom); });
    residues.emplace_back(rest.begin(), end);
  }
  mark_beads(structure, residues);
  Guesses guesses;
  for (int index = 0; index < std::ssize(residues); ++index) {
    for (Atom& atom : residues[index]) settle_element(atom, structure.has_masses, guesses);
    const Kind kind = kind_of(residues[index]);
    for (Atom& atom : residues[index]) {
      atom.residue = index;
      atom.kind = kind;
    }
  }
}

}  // namespace traygrid::md
