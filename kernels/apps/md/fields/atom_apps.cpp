// `potential` and `density`: the fields that have one term for each atom.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/formats/molecules/system.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double potential_spacing = 1;
constexpr double potential_padding = 10;
constexpr double padding_sigmas = 4;

// A file of several models stands for its first, unless the user asks for more.
System read_frames(const Params& params, const Files& inputs) {
  System system = read_system(params, inputs);
  std::vector<Frame>& frames = system.trajectory.frames;
  if (frames.size() > 1 && !params.contains("trajectory") && !params.contains("frames")) {
    system.warnings.push_back(
        fmt::format("only the first of the {0} frames in {1} was used: for their mean, add --trajectory {1}",
                    frames.size(), system.structure.name));
    frames.resize(1);
  }
  return system;
}

// All atoms that --select may match in some frame.
Selection atoms_with_terms(Field& field, const Params& params, System& system) {
  const std::string text = find_param<std::string>(params, "select").value();
  if (system.trajectory.frames.size() == 1 || !depends_on_positions(text) || is_set(params, "no-update"))
    return system.selection;
  field.selected_from = system.structure.name;
  system.warnings.emplace_back(
      "--select goes by positions, so it was applied to each frame anew; --no-update keeps the first frame's "
      "atoms");
  return indices_of(Mask(system.structure.atoms.size(), 1));
}

// Gives `field` a term for each selected atom, with the weight and width that `term_of` says.
void add_atoms(Field& field, System& system, const Params& params, const Files& inputs,
               const std::function<Term(const Atom&)>& term_of) {
  const Selection atoms = atoms_with_terms(field, params, system);
  field.placing = Placing(params, inputs, system, atoms,
                          field.law == Law::coulomb ? Placing::Images::nearest : Placing::Images::all);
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

void refuse_unknown_weights(const System& system, const std::string& weight) {
  for (const int index : system.selection) {
    const Atom& atom = system.structure.atoms[index];
    if (weight == "mass" ? !lacks_mass(atom) : atom.element > 0 || atom.site == Site::dummy) continue;
    throw bad_input(
        "{} does not tell the {} of atom {}, '{}'{}: give --weight one, a topology with masses such as PSF, "
        "or a --select without it",
        system.structure.name, replace_all(weight, "-", " "), index, excerpt(atom.name),
        atom.site == Site::bead ? ", which is a coarse-grained bead" : "")
        .in_field("params.weight");
  }
}

Field read_potential(const Params& params, const Files& inputs) {
  Field field{.law = Law::coulomb,
              .grid = read_grid_request(params, potential_spacing, potential_padding),
              .legend = {"Traygrid: Coulomb potential in e/Angstrom"}};
  System system = read_frames(params, inputs);
  if (!system.structure.has_charges) {
    throw bad_input(
        "{} gives no partial charges: make a PQR file of it with pdb2pqr, or give a PSF file and "
        "--trajectory",
        system.structure.name)
        .in_field("params.structure");
  }
  add_atoms(field, system, params, inputs, [](const Atom& atom) { return Term{.weight = atom.charge}; });
  if (field.placing.has_surroundings()) {
    field.legend.title += ", of one periodic cell in a vacuum";
    field.warnings.emplace_back(
        "the potential is that of one cell's molecules in a vacuum, not the lattice sum that the simulation "
        "felt");
  }
  double charge = 0;
  for (const int atom : system.selection) charge += system.structure.atoms[atom].charge;
  constexpr double millionths = 1e6;
  field.figures["charge"] = std::round(charge * millionths) / millionths;
  if (std::ranges::none_of(field.terms, &Term::weight))
    field.warnings.emplace_back("none of the atoms has a charge, so the potential is zero");
  return field;
}

Field read_density(const Params& params, const Files& inputs) {
  const double sigma = find_param<double>(params, "sigma").value();
  const std::string weight = find_param<std::string>(params, "weight").value();
  Field field{
      .law = Law::gaussians,
      .grid = read_grid_request(params, sigma / 2, padding_sigmas * sigma),
      .legend = {fmt::format("Traygrid: Gaussian density, sigma {} Angstrom, weight {}", sigma, weight)}};
  System system = read_frames(params, inputs);
  if (weight != "one") refuse_unknown_weights(system, weight);
  add_atoms(field, system, params, inputs, [&](const Atom& atom) {
    Term term{.weight = 1, .width = static_cast<float>(std::numbers::sqrt2 * sigma)};
    if (weight != "one") term.weight = weight == "mass" ? atom.mass : atom.element;
    return term;
  });
  if (field.grid.spacing > 2 * sigma)
    field.warnings.emplace_back("--spacing is more than twice --sigma, so atoms can fall between the points");
  return field;
}

// The app's `own` options, and then those that both have.
std::vector<tg::Option> options_of(std::vector<tg::Option> own, const std::vector<tg::Option>& grid,
                                   const std::string& formats) {
  own.insert(own.begin() + 1, {trajectory_option(), frames_option(), select_option()});
  std::ranges::move(placing_options(), std::back_inserter(own));
  own.insert(
      own.end(),
      {cell_option(), no_splice_option(),
       tg::flag("no-update", "keep the atoms that --select matches in the first frame, wherever they go")});
  own.insert(own.end(), grid.begin(), grid.end());
  own.push_back(format_option(formats));
  return own;
}

struct Potential : FieldApp<Potential> {
  static constexpr auto read = read_potential;

  static tg::Description describe() {
    const tg::Option structure = tg::file_argument(
        "structure", "PQR", "the atoms and their charges; with --trajectory, also a PSF file");
    const auto grid = grid_options(to_string(potential_spacing), to_string(potential_padding));
    return {.name = "potential",
            .version = 2,
            .summary = "Map the Coulomb potential of a structure, or its mean over a trajectory",
            .example =
                "traygrid run potential protein.pqr --spacing 0.5 --out map\n"
                "traygrid run potential protein.pqr --trajectory md.xtc --out mean",
            .options = options_of({structure}, grid, "dx|mrc")};
  }
};

struct Density : FieldApp<Density> {
  static constexpr auto read = read_density;

  static tg::Description describe() {
    const std::vector<tg::Option> own{
        tg::file_argument("structure", "STRUCTURE", "the atoms: PDB, PQR, GRO or XYZ"),
        tg::number("sigma", "A", {0.01, 100}, "the standard deviation of each atom's Gaussian, in Å", 2),
        tg::choice("weight", "one|mass|atomic-number", "the height of each atom's Gaussian"),
        no_images_option()};
    const auto grid = grid_options("half of sigma", fmt::format("{} times sigma", padding_sigmas));
    return {.name = "density",
            .version = 2,
            .summary = "Map the Gaussian density of a structure, or its mean over a trajectory",
            .example =
                "traygrid run density protein.pdb --sigma 1.5 --out map\n"
                "traygrid run density box.gro --trajectory md.xtc --select 'name OW' --sigma 0.5 --out water",
            .options = options_of(own, grid, "mrc|dx")};
  }
};

}  // namespace
}  // namespace traygrid::md::fields

TRAYGRID_PLUGIN(traygrid::md::fields::Potential)
TRAYGRID_PLUGIN(traygrid::md::fields::Density)
