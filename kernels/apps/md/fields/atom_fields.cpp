#include "kernels/apps/md/fields/atom_fields.hpp"

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid::md::fields {
namespace {

// All atoms that --select may match in some frame.
Selection atoms_with_terms(Field& field, const Params& params, System& system) {
  const std::string text = find_param<std::string>(params, "select").value_or("all");
  if (system.trajectory.frames.size() == 1 || !depends_on_positions(text) || is_set(params, "no-update"))
    return system.selection;
  field.selected_from = system.structure.name;
  system.warnings.emplace_back(
      "--select goes by positions, so it was applied to each frame anew; --no-update keeps the first frame's "
      "atoms");
  // Atoms at further locations stay out, as in the first frame, which has had the warnings.
  const std::size_t warnings = system.warnings.size();
  const Selection atoms = read_selection({{"select", fmt::format("({}) or all", text)}}, "select", system);
  system.warnings.resize(warnings);
  Selection joined;
  std::ranges::set_union(atoms, system.selection, std::back_inserter(joined));
  return joined;
}

}  // namespace

System read_frames(const Params& params, const Files& inputs, std::string_view way_out) {
  System system = read_system(params, inputs);
  std::vector<Frame>& frames = system.trajectory.frames;
  if (frames.size() > 1 && !params.contains("trajectory") && !params.contains("frames")) {
    system.warnings.push_back(fmt::format("only the first of the {0} frames in {1} was used: {2} {1}",
                                          frames.size(), system.structure.name, way_out));
    frames.resize(1);
  }
  return system;
}

void add_atoms(Field& field, System& system, const Params& params, const Files& inputs,
               Placing::Images images, const std::function<Term(const Atom&)>& term_of) {
  const Selection atoms = atoms_with_terms(field, params, system);
  field.placing = Placing(params, inputs, system, atoms, images);
  const Run& trajectory = system.trajectory;
  const PlacedFrame first = field.placing.place(system.structure.positions, trajectory.frames.front());
  for (const int atom : atoms) {
    Term& term = field.terms.emplace_back(term_of(system.structure.atoms[atom]));
    term.atom = atom;
    term.center = to_vector(first.positions.at(atom));
  }
  for (const int atom : system.selection) field.bounds.include(to_vector(first.positions[atom]));
  if (trajectory.frames.size() > 1 || field.placing.has_images()) field.trajectory = trajectory;
  field.files = system.files;
  field.warnings = system.warnings;
  field.figures = {{"atoms", static_cast<double>(system.selection.size())},
                   {"frames", static_cast<double>(trajectory.frames.size())}};
}

void add_charges(Field& field, System& system, const Params& params, const Files& inputs) {
  if (!system.structure.has_charges) {
    throw bad_input(
        "{} gives no partial charges: make a PQR file of it with pdb2pqr, or give a PSF file and "
        "--trajectory",
        system.structure.name)
        .in_field("params.structure");
  }
  add_atoms(field, system, params, inputs, Placing::Images::nearest,
            [](const Atom& atom) { return Term{.weight = atom.charge}; });
  double charge = 0;
  for (const int atom : system.selection) charge += system.structure.atoms[atom].charge;
  constexpr double millionths = 1e6;
  field.figures["charge"] = std::round(charge * millionths) / millionths;
}

std::vector<tg::Option> options_of(std::vector<tg::Option> own, const std::vector<tg::Option>& grid,
                                   const std::string& formats) {
  const bool takes_structure = own.front().name.c_str() == std::string_view("structure");
  own.insert(own.begin() + 1,
             {takes_structure ? trajectory_option() : topology_option(), frames_option(), select_option()});
  std::ranges::move(placing_options(), std::back_inserter(own));
  own.insert(
      own.end(),
      {cell_option(), no_splice_option(),
       tg::flag("no-update", "keep the atoms that --select matches in the first frame, wherever they go")});
  own.insert(own.end(), grid.begin(), grid.end());
  own.push_back(format_option(formats));
  return own;
}

}  // namespace traygrid::md::fields
