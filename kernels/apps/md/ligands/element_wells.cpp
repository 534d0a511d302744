// Typical wells, for a structure that comes without its force field.
#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/ligands/force_field.hpp"
#include "kernels/formats/molecules/bonds.hpp"

namespace traygrid::md::ligands {
namespace {

enum Element : std::uint8_t {
  hydrogen = 1,
  carbon = 6,
  nitrogen = 7,
  oxygen = 8,
  sodium = 11,
  magnesium = 12,
  sulphur = 16,
  chlorine = 17,
  potassium = 19,
  calcium = 20,
  zinc = 30
};

// These are CHARMM's, with which the probes were tried: its types H, OT, and then HA2, CA, NH1, O, S and the
// ions.
constexpr Well polar_hydrogen{0.046, 0.2245};
constexpr Well water_oxygen{0.1521, 1.7682};
const std::map<int, Well> charmm_wells{
    {hydrogen, {0.034, 1.34}},   {carbon, {0.07, 1.9924}}, {nitrogen, {0.2, 1.85}},
    {oxygen, {0.12, 1.7}},       {sulphur, {0.45, 2}},     {sodium, {0.0469, 1.36375}},
    {magnesium, {0.015, 1.185}}, {chlorine, {0.15, 2.27}}, {potassium, {0.087, 1.76375}},
    {calcium, {0.12, 1.367}},    {zinc, {0.25, 1.09}}};

// The Universal Force Field's depth and distance D and x, from hydrogen to uranium. A radius is half of x.
// NOLINTBEGIN(modernize-use-std-numbers): one of them is close to π.
constexpr double universal_wells[][2] = {
    {0.044, 2.886}, {0.056, 2.362}, {0.025, 2.451}, {0.085, 2.745}, {0.18, 4.083},  {0.105, 3.851},
    {0.069, 3.66},  {0.06, 3.5},    {0.05, 3.364},  {0.042, 3.243}, {0.03, 2.983},  {0.111, 3.021},
    {0.505, 4.499}, {0.402, 4.295}, {0.305, 4.147}, {0.274, 4.035}, {0.227, 3.947}, {0.185, 3.868},
    {0.035, 3.812}, {0.238, 3.399}, {0.019, 3.295}, {0.017, 3.175}, {0.016, 3.144}, {0.015, 3.023},
    {0.013, 2.961}, {0.013, 2.912}, {0.014, 2.872}, {0.015, 2.834}, {0.005, 3.495}, {0.124, 2.763},
    {0.415, 4.383}, {0.379, 4.28},  {0.309, 4.23},  {0.291, 4.205}, {0.251, 4.189}, {0.22, 4.141},
    {0.04, 4.114},  {0.235, 3.641}, {0.072, 3.345}, {0.069, 3.124}, {0.059, 3.165}, {0.056, 3.052},
    {0.048, 2.998}, {0.056, 2.963}, {0.053, 2.929}, {0.048, 2.899}, {0.036, 3.148}, {0.228, 2.848},
    {0.599, 4.463}, {0.567, 4.392}, {0.449, 4.42},  {0.398, 4.47},  {0.339, 4.5},   {0.332, 4.404},
    {0.045, 4.517}, {0.364, 3.703}, {0.017, 3.522}, {0.013, 3.556}, {0.01, 3.606},  {0.01, 3.575},
    {0.009, 3.547}, {0.008, 3.52},  {0.008, 3.493}, {0.009, 3.368}, {0.007, 3.451}, {0.007, 3.428},
    {0.007, 3.409}, {0.007, 3.391}, {0.006, 3.374}, {0.228, 3.355}, {0.041, 3.64},  {0.072, 3.141},
    {0.081, 3.17},  {0.067, 3.069}, {0.066, 2.954}, {0.037, 3.12},  {0.073, 2.84},  {0.08, 2.754},
    {0.039, 3.293}, {0.385, 2.705}, {0.68, 4.347},  {0.663, 4.297}, {0.518, 4.37},  {0.325, 4.709},
    {0.284, 4.75},  {0.248, 4.765}, {0.05, 4.9},    {0.404, 3.677}, {0.033, 3.478}, {0.026, 3.396},
    {0.022, 3.424}, {0.022, 3.395}};
// NOLINTEND(modernize-use-std-numbers)

Mask bonded_to_polar_atoms(const Structure& structure) {
  Mask bonded(structure.atoms.size());
  for (const auto [atom, other] : find_bonds(structure)) {
    const int element = structure.atoms[other].element;
    if (element == nitrogen || element == oxygen) bonded[atom] = 1;
  }
  return bonded;
}

}  // namespace

std::vector<Well> wells_by_element(const Structure& structure, const Selection& selected) {
  const Mask is_on_polar_atom = bonded_to_polar_atoms(structure);
  const auto well_of = [&](int index) -> Well {
    const Atom& atom = structure.atoms[index];
    if (atom.site == Site::dummy) return {};
    if (atom.element == hydrogen && is_on_polar_atom[index]) return polar_hydrogen;
    if (atom.element == oxygen && atom.kind == Kind::water) return water_oxygen;
    if (const auto found = charmm_wells.find(atom.element); found != charmm_wells.end()) return found->second;
    if (atom.element >= 1 && atom.element <= std::ssize(universal_wells))
      return {universal_wells[atom.element - 1][0], universal_wells[atom.element - 1][1] / 2};
    if (!std::ranges::binary_search(selected, index)) return unknown_well;
    if (!structure.has_names)
      throw bad_input("{} does not say what its atoms are: give --topology", structure.name)
          .in_field("params.topology");
    throw bad_input(
        "atom {} of {}, '{}', is {}, so its size is not known: give --parameters, a prmtop as --topology, or "
        "a --select without it",
        index, structure.name, excerpt(atom.name.empty() ? atom.type : atom.name),
        atom.site == Site::bead ? "a coarse-grained bead" : "no element from hydrogen to uranium")
        .in_field("params.parameters");
  };
  std::vector<Well> wells(structure.atoms.size());
  for (int index = 0; index < std::ssize(wells); ++index) wells[index] = well_of(index);
  return wells;
}

}  // namespace traygrid::md::ligands
