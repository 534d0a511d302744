#include "kernels/apps/md/contacts/job.hpp"

#include <numbers>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/formats/molecules/bonds.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md::contacts {
namespace {

Pairing close_pairing(const Params& params, const Selection& first, const Selection& second) {
  Pairing pairing{.cutoff = find_param<double>(params, "cutoff").value(), .centres = first};
  for (const int atom : first) {
    const bool is_in_both = std::ranges::binary_search(second, atom);
    pairing.own_places.push_back(is_in_both ? static_cast<int>(pairing.partners.size()) : -1);
    if (is_in_both) pairing.partners.push_back(atom);
  }
  std::ranges::set_difference(second, first, std::back_inserter(pairing.partners));
  return pairing;
}

// Gives those of the `atoms` that the option matches, or without it the polar ones.
Selection polar_atoms(const Params& params, const std::string& option, System& system,
                      const Selection& atoms) {
  Selection polar;
  if (params.contains(option)) {
    std::ranges::set_intersection(atoms, read_selection(params, option, system), std::back_inserter(polar));
  } else {
    std::ranges::copy_if(atoms, std::back_inserter(polar), [&](int atom) {
      return is_among(element_symbol(system.structure.atoms[atom].element), "N O F S");
    });
  }
  return polar;
}

// A donor's hydrogens count whether or not they are selected, but only at their first location.
Pairing hydrogen_pairing(const Params& params, System& system, const Selection& atoms,
                         const std::vector<Bond>& bonds) {
  const double angle = find_param<double>(params, "angle").value();
  Pairing pairing{.cutoff = find_param<double>(params, "distance").value(),
                  .partners = polar_atoms(params, "acceptors", system, atoms),
                  .most_cosine = std::cos(angle * std::numbers::pi / 180)};
  for (const int donor : polar_atoms(params, "donors", system, atoms)) {
    std::vector<int> hydrogens;
    char location = ' ';
    for (const Bond& bond :
         std::ranges::equal_range(bonds, donor, {}, [](const Bond& each) { return each[0]; })) {
      const Atom& other = system.structure.atoms[bond[1]];
      if (other.element != 1) continue;
      if (location == ' ') location = other.alternative;
      if (other.alternative == ' ' || other.alternative == location) hydrogens.push_back(bond[1]);
    }
    if (hydrogens.empty()) continue;
    pairing.centres.push_back(donor);
    const auto self = std::ranges::equal_range(pairing.partners, donor);
    pairing.selves.push_back(self.empty() ? -1 : static_cast<int>(self.begin() - pairing.partners.begin()));
    pairing.hydrogens.push_back(std::move(hydrogens));
  }
  pairing.own_places.assign(pairing.centres.size(), -1);
  return pairing;
}

void explain_lack_of_donors(System& system, bool is_all_that_was_asked) {
  const Structure& structure = system.structure;
  const bool has_hydrogens = std::ranges::count(structure.atoms, 1, &Atom::element) > 0;
  const std::string problem =
      has_hydrogens
          ? "no selected donor is bonded to a hydrogen, so there can be no hydrogen bonds: select nitrogen "
            "or "
            "oxygen atoms too, or name other --donors"
          : fmt::format(
                "{} names no hydrogen atoms, so hydrogen bonds cannot be found: give a file or a --topology "
                "that has them. PDB2PQR and Reduce can add them",
                structure.name);
  if (is_all_that_was_asked) throw bad_input("{}", problem).in_field("params.find");
  system.warnings.push_back(problem);
}

// Atoms that are bonded are always of one molecule, also where the bond is too long for a `Grouping`.
std::vector<int> find_owners(const Structure& structure, const std::string& exclude,
                             const std::vector<Bond>& bonds) {
  std::vector<int> owners(structure.atoms.size());
  std::iota(owners.begin(), owners.end(), 0);
  if (exclude == "residue") std::ranges::transform(structure.atoms, owners.begin(), &Atom::residue);
  if (exclude == "molecule") {
    const std::array samples{Sample::of(Scene::of(structure))};
    Grouping molecules(structure, samples);
    molecules.link_bonds(owners);
    for (const Bond& bond : bonds) molecules.link(bond);
    for (int& owner : owners) owner = molecules.group_of(owner);
  }
  return owners;
}

void warn_of_unknown_bonds(System& system, const Selection& atoms) {
  const Structure& structure = system.structure;
  const auto unknown = std::ranges::count_if(atoms, [&](int index) {
    const Atom& atom = structure.atoms[index];
    return atom.site == Site::bead || (atom.site == Site::atom && atom.element == 0);
  });
  if (!structure.bonds.empty() || unknown == 0) return;
  system.warnings.push_back(
      fmt::format("{} gives no bonds, and they cannot be guessed for {} beads or atoms of unknown elements, "
                  "so bonded pairs of those "
                  "count as contacts: give a --topology with bonds, or another --exclude",
                  structure.name, unknown));
}

void exclude_bonds(Setup& setup, const std::vector<Bond>& bonds) {
  for (const auto [one, other] : bonds) {
    ++setup.bonds_begin[one + 1];
    setup.bonded.push_back(other);
  }
  std::partial_sum(setup.bonds_begin.begin(), setup.bonds_begin.end(), setup.bonds_begin.begin());
}

}  // namespace

tg::Description describe_contacts() {
  return {
      .name = "contacts",
      .summary = "Find close contacts and hydrogen bonds, by frame and as the occupancy of pairs of residues",
      .example =
          R"(traygrid run contacts md.xtc --topology md.gro --select "resname LIG" --with protein --out site)",
      .options =
          {trajectory_argument(), topology_option(), select_option(),
           selection_option("with", "the atoms to pair them with; by default each other"),
           tg::choice("find", "both|contacts|hydrogen-bonds", "which kinds of pair"),
           tg::number("cutoff", "R", {0.1, 30}, "the greatest distance of a close contact, in Å", 4.5),
           tg::choice("exclude", "bonded|none|residue|molecule",
                      "leave out the pairs that are bonded, as VMD does, or within one residue or molecule"),
           tg::number("distance", "R", {0.1, 10}, "the greatest distance from donor to acceptor, in Å", 3),
           tg::number("angle", "DEGREES", {0, 180},
                      "the angle at a bond's hydrogen must be greater than this; 180 is straight", 150),
           selection_option("donors", "which atoms may give a hydrogen; by default N, O, F and S"),
           selection_option("acceptors", "which atoms may take one; by default N, O, F and S"),
           tg::flag("pairs", "also list every pair of atoms in every frame, which can take much room"),
           frames_option(), cell_option(), no_images_option(), no_splice_option()},
      .tolerance = 1e-12};  // Every device finds the same pairs.
}

Job read_job(const Params& params, const Files& inputs) {
  Job job{.system = read_system(params, inputs)};
  System& system = job.system;
  Setup& setup = job.setup;
  const Selection& first = system.selection;
  const Selection second = params.contains("with") ? read_selection(params, "with", system) : first;
  settle_images(params, inputs, system);  // No bond may be guessed through a cell that does not count.
  Selection both;
  std::ranges::set_union(first, second, std::back_inserter(both));
  setup.is_one_group = first == second;
  setup.sides.resize(system.structure.atoms.size());
  for (const int atom : first) setup.sides[atom] |= in_first;
  for (const int atom : second) setup.sides[atom] |= in_second;

  const std::string exclude = text_param(params, "exclude");
  const std::vector<Bond> bonds = find_bonds(system.structure);
  setup.owners = find_owners(system.structure, exclude, bonds);
  setup.bonds_begin.resize(system.structure.atoms.size() + 1);
  if (exclude == "bonded") exclude_bonds(setup, bonds);
  if (std::ranges::all_of(both, [&](int atom) { return setup.owners[atom] == setup.owners[both[0]]; })) {
    system.warnings.push_back(
        fmt::format("the selection is one {}, so there are no pairs", both.size() == 1 ? "atom" : exclude));
  }

  const std::string kinds = text_param(params, "find");
  if (kinds != "hydrogen-bonds") {
    setup.pairings.push_back(close_pairing(params, first, second));
    if (exclude == "bonded") warn_of_unknown_bonds(system, both);
  }
  if (kinds != "contacts") {
    Pairing pairing = hydrogen_pairing(params, system, both, bonds);
    if (pairing.is_of_hydrogen_bonds()) {
      setup.pairings.push_back(std::move(pairing));
    } else {
      explain_lack_of_donors(system, setup.pairings.empty());
    }
  }
  job.labels = label_residues(system, both, setup.rows);
  setup.row_count = job.labels.rows.size();
  return job;
}

}  // namespace traygrid::md::contacts
