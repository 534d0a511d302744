// `density`: a Gaussian for each atom, as a field or held against a map.
#include <numbers>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/density/correlation.hpp"
#include "kernels/apps/md/fields/atom_fields.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double padding_sigmas = 4;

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

void add_gaussians(Field& field, System& system, const Params& params, const Files& inputs,
                   Placing::Images images) {
  const double sigma = find_param<double>(params, "sigma").value();
  const std::string weight = text_param(params, "weight");
  if (weight != "one") refuse_unknown_weights(system, weight);
  add_atoms(field, system, params, inputs, images, [&](const Atom& atom) {
    Term term{.weight = 1, .width = static_cast<float>(std::numbers::sqrt2 * sigma)};
    if (weight != "one") term.weight = weight == "mass" ? atom.mass : atom.element;
    return term;
  });
}

Field read_density(const Params& params, const Files& inputs) {
  if (params.contains("threshold"))
    throw bad_input("--threshold is for a correlation: add --correlate MAP").in_field("params.threshold");
  const double sigma = find_param<double>(params, "sigma").value();
  Field field{.law = Law::gaussians,
              .grid = read_grid_request(params, sigma / 2, padding_sigmas * sigma),
              .legend = {fmt::format("Traygrid: Gaussian density, sigma {} Angstrom, weight {}", sigma,
                                     text_param(params, "weight"))}};
  System system = read_frames(params, inputs);
  add_gaussians(field, system, params, inputs, Placing::Images::of_surroundings);
  if (field.grid.spacing > 2 * sigma)
    field.warnings.emplace_back("--spacing is more than twice --sigma, so atoms can fall between the points");
  return field;
}

// A fit would take away the very motion that is measured, so there is none unless --fit asks for it. A map
// shows each molecule once, whatever cell it was simulated in.
Field read_correlated_atoms(Params params, const Files& inputs) {
  if (!params.contains("fit")) params["no-fit"] = true;
  Field field{.law = Law::gaussians};
  System system = read_system(params, inputs);
  const auto selects = [&](auto is_wanted) {
    return std::ranges::any_of(system.selection,
                               [&](int atom) { return is_wanted(system.structure.atoms[atom]); });
  };
  if (!system.structure.is_experimental && selects(is_polymer) &&
      selects([](const Atom& atom) { return atom.kind == Kind::water; }))
    system.warnings.emplace_back(
        "the density includes the water, which a map does not show: give --select 'not (water or ion)'");
  add_gaussians(field, system, params, inputs, Placing::Images::nearest);
  field.trajectory = std::move(system.trajectory);
  return field;
}

struct Density {
  static constexpr auto read = read_density;

  static tg::Description describe() {
    const std::vector<tg::Option> own{
        tg::file_argument("structure", "STRUCTURE", "the atoms: PDB, PQR, GRO or XYZ"),
        tg::number("sigma", "A", {0.01, 100}, "the standard deviation of each atom's Gaussian, in Å", 2),
        tg::choice("weight", "one|mass|atomic-number", "the height of each atom's Gaussian"),
        {.name = "correlate",
         .type = TG_FILE,
         .placeholder = "MAP",
         .help = "in place of the density, give each frame's correlation with this MRC or CCP4 map"},
        tg::number("threshold", "T", {0, 1e9},
                   "correlate only where the frame's density is at least this; by default everywhere"),
        no_images_option()};
    const auto grid = grid_options("half of sigma", fmt::format("{} times sigma", padding_sigmas));
    return {
        .name = "density",
        .version = 2,
        .summary =
            "Map the Gaussian density of a structure or a trajectory, or correlate each frame with a map",
        .example =
            "traygrid run density protein.pdb --sigma 1.5 --out map\n"
            "traygrid run density box.gro --trajectory md.xtc --select 'name OW' --sigma 0.5 --out water\n"
            "traygrid run density protein.pdb --trajectory md.dcd --correlate map.mrc --out fit",
        .options = options_of(own, grid, "mrc|dx")};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    if (!step.has_option("correlate")) return FieldApp<Density>::check(step);
    return density::check_correlation(step, read_correlated_atoms(step.params(), step.inputs()));
  }

  static tg::Next begin(tg::Plan& plan) {
    if (!plan.has_option("correlate")) return FieldApp<Density>::begin(plan);
    return density::plan_correlation(plan, read_correlated_atoms(plan.params(), plan.inputs()));
  }
};

}  // namespace
}  // namespace traygrid::md::fields

TRAYGRID_PLUGIN(traygrid::md::fields::Density)
