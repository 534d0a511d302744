// `potential` and `density`: the fields that have one term for each atom.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/md/fields/apps.hpp"
#include "kernels/md/fields/field.hpp"
#include "kernels/md/system/bounded_option.hpp"
#include "kernels/md/system/system.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double potential_spacing = 1;
constexpr double potential_padding = 10;
constexpr double usual_sigma = 2;
constexpr double least_sigma = 0.01;
constexpr double most_sigma = 100;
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

// Gives `field` a term for each selected atom, with the weight and width that `term_of` says.
void add_atoms(Field& field, const System& system, const Files& inputs,
               const std::function<Term(const Atom&)>& term_of) {
  const Run& trajectory = system.trajectory;
  const std::vector<Position> positions = open_frames(inputs, trajectory)(trajectory.frames.front());
  for (const int atom : system.selection) {
    Term& term = field.terms.emplace_back(term_of(system.structure.atoms[atom]));
    term.atom = atom;
    term.center = to_vector(positions.at(atom));
    field.bounds.include(term.center);
  }
  if (trajectory.frames.size() > 1) field.trajectory = trajectory;
  field.files = system.files;
  field.warnings = system.warnings;
  field.figures = {{"atoms", static_cast<double>(field.terms.size())},
                   {"frames", static_cast<double>(trajectory.frames.size())}};
}

std::size_t count_weightless(const Field& field) {
  return std::ranges::count(field.terms, 0.0, &Term::weight);
}

Field read_potential(const Params& params, const Files& inputs) {
  Field field{.law = Law::coulomb,
              .grid = read_grid_request(params, potential_spacing, potential_padding),
              .legend = {"Traygrid: Coulomb potential in e/Angstrom"}};
  const System system = read_frames(params, inputs);
  if (!system.structure.has_charges) {
    throw bad_input(
        "{} gives no partial charges: make a PQR file of it with pdb2pqr, or give a PSF file and "
        "--trajectory",
        system.structure.name)
        .in_field("params.structure");
  }
  add_atoms(field, system, inputs, [](const Atom& atom) { return Term{.weight = atom.charge}; });
  double charge = 0;
  for (const Term& term : field.terms) charge += term.weight;
  constexpr double millionths = 1e6;
  field.figures["charge"] = std::round(charge * millionths) / millionths;
  if (count_weightless(field) == field.terms.size())
    field.warnings.emplace_back("none of the atoms has a charge, so the potential is zero");
  return field;
}

Field read_density(const Params& params, const Files& inputs) {
  const double sigma = read_bounded(params, "sigma", least_sigma, most_sigma).value();
  const std::string weight = find_param<std::string>(params, "weight").value();
  Field field{
      .law = Law::gaussians,
      .grid = read_grid_request(params, sigma / 2, padding_sigmas * sigma),
      .legend = {fmt::format("Traygrid: Gaussian density, sigma {} Angstrom, weight {}", sigma, weight)}};
  add_atoms(field, read_frames(params, inputs), inputs, [&](const Atom& atom) {
    Term term{.weight = 1, .width = static_cast<float>(std::numbers::sqrt2 * sigma)};
    if (weight != "one") term.weight = weight == "mass" ? atom.mass : atom.element;
    return term;
  });
  if (const std::size_t count = count_weightless(field))
    field.warnings.push_back(fmt::format("{} atoms are of no known element, and weigh nothing", count));
  if (field.grid.spacing > 2 * sigma)
    field.warnings.emplace_back("--spacing is more than twice --sigma, so atoms can fall between the points");
  return field;
}

// The app's `own` options, and then those that both have.
std::vector<Option> options_of(std::vector<Option> own, const std::vector<Option>& grid,
                               const std::vector<std::string>& formats) {
  own.insert(own.begin() + 1,
             {trajectory_option(), frames_option(), select_option(), cell_option(), no_splice_option()});
  own.insert(own.end(), grid.begin(), grid.end());
  own.push_back(format_option(formats));
  return own;
}

}  // namespace

std::unique_ptr<App> make_potential_app() {
  const Option structure =
      structure_argument("PQR", "the atoms and their charges; with --trajectory, also a PSF file");
  const auto grid = grid_options(to_string(potential_spacing), to_string(potential_padding));
  return make_field_app(
      {{.name = "potential",
        .version = 2,
        .summary = "Map the Coulomb potential of a structure, or its mean over a trajectory",
        .examples = {"traygrid run potential protein.pqr --spacing 0.5 --out map",
                     "traygrid run potential protein.pqr --trajectory fitted.xtc --out mean"},
        .options = options_of({structure}, grid, {"dx", "mrc"})},
       read_potential});
}

std::unique_ptr<App> make_density_app() {
  const Option structure = structure_argument("STRUCTURE", "the atoms: PDB, PQR, GRO or XYZ");
  const Option sigma{.name = "sigma",
                     .type = Option::Type::number,
                     .placeholder = "A",
                     .help = "the standard deviation of each atom's Gaussian, in Å",
                     .fallback = usual_sigma};
  const Option weight{.name = "weight",
                      .type = Option::Type::choice,
                      .placeholder = "NAME",
                      .help = "the height of each atom's Gaussian",
                      .fallback = std::string("one"),
                      .choices = {"one", "mass", "atomic-number"}};
  const auto grid = grid_options("half of sigma", fmt::format("{} times sigma", padding_sigmas));
  return make_field_app({{.name = "density",
                          .version = 2,
                          .summary = "Map the Gaussian density of a structure, or its mean over a trajectory",
                          .examples = {"traygrid run density protein.pdb --sigma 1.5 --out map",
                                       "traygrid run density box.gro --trajectory fitted.xtc --select 'name "
                                       "OW' --sigma 0.5 --out water"},
                          .options = options_of({structure, sigma, weight}, grid, {"mrc", "dx"})},
                         read_density});
}

}  // namespace traygrid::md::fields
