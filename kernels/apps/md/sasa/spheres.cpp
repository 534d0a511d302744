#include "kernels/apps/md/sasa/spheres.hpp"

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/bonds.hpp"
#include "kernels/formats/molecules/radii.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md::sasa {
namespace {

// Tsai, Taylor, Chothia and Gerstein (1999) give an atom and its hydrogens one radius, which they call
// ProtOr.
constexpr double flat_carbon = 1.61;
constexpr double flat_carbon_with_hydrogen = 1.76;
constexpr double tetrahedral_carbon = 1.88;
constexpr double nitrogen = 1.64;
constexpr double carbonyl_oxygen = 1.42;
constexpr double other_oxygen = 1.46;
constexpr double sulphur = 1.77;

// Of the carbons in these residues, those that are not named are tetrahedral.
struct Template {
  std::string_view residues;
  std::string_view flat_carbons;
  std::string_view flat_carbons_with_hydrogen;
  std::string_view carbonyl_oxygens;
};

constexpr std::array<Template, 16> templates{{
    {"ALA CYS GLY ILE LEU LYS MET MSE PRO SEC SER THR VAL NH2", "C", "", "O"},
    {"ARG", "C CZ", "", "O"},
    {"ASN ASP", "C CG", "", "O OD1"},
    {"GLN GLU", "C CD", "", "O OE1"},
    {"HIS", "C CG", "CD2 CE1", "O"},
    {"PHE", "C CG", "CD1 CD2 CE1 CE2 CZ", "O"},
    {"TRP", "C CG CD2 CE2", "CD1 CE3 CZ2 CZ3 CH2", "O"},
    {"TYR", "C CG CZ", "CD1 CD2 CE1 CE2", "O"},
    {"ACE", "", "C", "O"},
    {"HOH", "", "", ""},
    {"A DA", "C4 C5 C6", "C2 C8", "OP1"},
    {"G DG", "C2 C4 C5 C6", "C8", "OP1 O6"},
    {"I DI", "C4 C5 C6", "C2 C8", "OP1 O6"},
    {"C DC", "C2 C4", "C5 C6", "OP1 O2"},
    {"T DT", "C2 C4 C5", "C6", "OP1 O2 O4"},
    {"U DU", "C2 C4", "C5 C6", "OP1 O2 O4"},
}};

const Template* template_of(const Atom& atom) {
  const auto* const found = std::ranges::find_if(
      templates, [&](const Template& each) { return is_among(atom.residue_name, each.residues); });
  return found == templates.end() ? nullptr : found;
}

double protor_radius(const Atom& atom, const Template* residue) {
  if (residue == nullptr || atom.site != Site::atom) return radius_of(atom);
  switch (atom.element) {
    case 6:
      if (is_among(atom.name, residue->flat_carbons)) return flat_carbon;
      return is_among(atom.name, residue->flat_carbons_with_hydrogen) ? flat_carbon_with_hydrogen
                                                                      : tetrahedral_carbon;
    case 7: return nitrogen;
    case 8: return is_among(atom.name, residue->carbonyl_oxygens) ? carbonyl_oxygen : other_oxygen;
    case 16: return sulphur;
    default: return radius_of(atom);
  }
}

std::vector<float> protor_radii(const Structure& structure) {
  std::vector<float> radii;
  radii.reserve(structure.atoms.size());
  const Template* residue = nullptr;
  int last_residue = -1;
  for (const Atom& atom : structure.atoms) {
    if (std::exchange(last_residue, atom.residue) != atom.residue) residue = template_of(atom);
    radii.push_back(atom.element == 1 ? 0 : static_cast<float>(protor_radius(atom, residue)));
  }
  return radii;
}

// Gives "file", "protor", "element" or "alike".
std::string kind_of_radii(const Params& params, const Structure& structure) {
  std::string kind = text_param(params, "radii");
  if (params.contains("radius")) {
    if (kind == "auto") return "alike";
    throw bad_input("--radius and --radii contradict each other: give one").in_field("params.radius");
  }
  if (kind == "auto") return has_radii(structure) ? "file" : "protor";
  if (kind == "file" && !has_radii(structure))
    throw bad_input("{} gives no radii, as a PQR file would: leave out --radii", structure.name)
        .in_field("params.radii");
  return kind;
}

// An atom whose radius is 0 is to be left out.
std::vector<float> find_radii(const Params& params, const Structure& structure, const std::string& kind) {
  if (kind == "file") return radii_of(structure);
  if (kind == "protor") return protor_radii(structure);
  const std::optional<double> alike = find_param<double>(params, "radius");
  std::vector<float> radii(structure.atoms.size());
  std::ranges::transform(structure.atoms, radii.begin(), [&](const Atom& atom) {
    return static_cast<float>(alike && atom.site != Site::dummy ? *alike : radius_of(atom));
  });
  return radii;
}

// Leaves some atoms out of the selection, unless they are all that it has.
void leave_out(System& system, std::string_view what, const auto& is_unwanted) {
  Selection rest = system.selection;
  const std::size_t count =
      std::erase_if(rest, [&](int atom) { return is_unwanted(system.structure.atoms[atom]); });
  if (count == 0 || rest.empty()) return;
  system.selection = std::move(rest);
  system.warnings.push_back(
      fmt::format("{} atoms of {} were left out; --select all keeps them", count, what));
}

// The solute may be the HETATM records, and the solvent not.
void keep_the_solute(System& system) {
  const auto has = [&](const auto& is_such) {
    return std::ranges::any_of(system.selection,
                               [&](int atom) { return is_such(system.structure.atoms[atom]); });
  };
  if (has([](const Atom& atom) { return !atom.is_hetero && !is_solvent(atom); }))
    leave_out(system, "HETATM records", [](const Atom& atom) { return atom.is_hetero; });
  if (has([](const Atom& atom) { return atom.kind == Kind::water; }))
    leave_out(system, "water and ions", is_solvent);
}

void check_elements(System& system, const std::vector<int>& atoms, bool is_protor) {
  const auto first_that = [&](const auto& is_such) -> const Atom* {
    const auto found =
        std::ranges::find_if(atoms, [&](int atom) { return is_such(system.structure.atoms[atom]); });
    return found == atoms.end() ? nullptr : &system.structure.atoms[*found];
  };
  const auto is_unknown = [](const Atom& atom) { return atom.element == 0 && atom.site == Site::atom; };
  if (first_that(std::not_fn(is_unknown)) == nullptr) {
    throw bad_input(
        "{} does not tell the atoms' elements, so their radii are not known: give a --topology that does, or "
        "one --radius for all",
        system.structure.name)
        .in_field("params.topology");
  }
  if (const Atom* const atom = first_that(is_unknown))
    system.warnings.push_back(
        fmt::format("atoms of an unknown element, such as {}, were given a radius of {} Å",
                    excerpt(atom->name), radius_of(*atom)));
  if (const Atom* const bead = first_that([](const Atom& atom) { return atom.site == Site::bead; }))
    system.warnings.push_back(fmt::format(
        "beads were given a radius of {} Å; --radius sets another, and --probe that of the solvent",
        radius_of(*bead)));
  if (!is_protor) return;
  if (const Atom* const other = first_that([](const Atom& atom) {
        return atom.element > 0 && !atom.residue_name.empty() && template_of(atom) == nullptr;
      }))
    system.warnings.push_back(
        fmt::format("as in FreeSASA, residues without ProtOr radii, such as {}, have those of their elements",
                    excerpt(other->residue_name)));
}

}  // namespace

Spheres read_spheres(const Params& params, System& system) {
  const std::string kind = kind_of_radii(params, system.structure);
  const std::vector<float> radii = find_radii(params, system.structure, kind);
  if (!params.contains("select")) keep_the_solute(system);
  Spheres spheres;
  std::ranges::copy_if(system.selection, std::back_inserter(spheres.atoms),
                       [&](int atom) { return radii[atom] > 0; });
  spheres.counted = spheres.atoms.size();
  if (spheres.counted == 0) {
    throw bad_input(
        "no selected atom has a radius. Virtual sites have none, nor have hydrogens unless --radii element "
        "is given")
        .in_field("params.select");
  }
  const auto is_dropped_hydrogen = [&](int atom) { return system.structure.atoms[atom].element == 1; };
  if (kind == "protor" && std::ranges::any_of(system.selection, is_dropped_hydrogen))
    system.warnings.emplace_back(
        "as in FreeSASA, hydrogens were left out, since ProtOr radii include them; --radii element keeps "
        "them");
  if (params.contains("with")) {
    for (const int atom : read_selection(params, "with", system)) {
      if (radii[atom] > 0 && !std::ranges::binary_search(system.selection, atom))
        spheres.atoms.push_back(atom);
    }
  }
  if (kind == "protor" || kind == "element") check_elements(system, spheres.atoms, kind == "protor");
  spheres.radii = gather(radii, spheres.atoms);
  const auto probe = static_cast<float>(find_param<double>(params, "probe").value());
  for (float& radius : spheres.radii) radius += probe;
  return spheres;
}

}  // namespace traygrid::md::sasa
