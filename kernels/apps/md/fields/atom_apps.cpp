// `potential`: the field that has a charge for each atom.
#include <algorithm>

#include "common/base/text.hpp"
#include "kernels/apps/md/fields/atom_fields.hpp"
#include "kernels/apps/md/fields/multilevel/choice.hpp"
#include "kernels/apps/md/fields/planning.hpp"
#include "kernels/formats/molecules/system.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::fields {
namespace {

Field read_potential(const Params& params, const Files& inputs) {
  Field field{.law = Law::coulomb,
              .grid = read_grid_request(params, potential_spacing, potential_padding),
              .legend = {"Traygrid: Coulomb potential in e/Angstrom"}};
  System system = read_frames(params, inputs);
  field.method = read_method(params);
  add_charges(field, system, params, inputs);
  if (field.placing.has_surroundings()) {
    field.legend.title += ", of one periodic cell in a vacuum";
    field.warnings.emplace_back(
        "the potential is that of one cell's molecules in a vacuum, not the lattice sum that the simulation "
        "felt");
  }
  if (std::ranges::none_of(field.terms, &Term::weight))
    field.warnings.emplace_back("none of the atoms has a charge, so the potential is zero");
  return field;
}

struct Potential : FieldApp<Potential> {
  static constexpr auto read = read_potential;

  static tg::Description describe() {
    const tg::Option structure = tg::file_argument(
        "structure", "PQR", "the atoms and their charges; with --trajectory, also a PSF file");
    const auto grid = grid_options(to_string(potential_spacing), to_string(potential_padding));
    return {.name = "potential",
            .version = 3,
            .summary = "Map the Coulomb potential of a structure, or its mean over a trajectory",
            .example =
                "traygrid run potential protein.pqr --spacing 0.5 --out map\n"
                "traygrid run potential protein.pqr --trajectory md.xtc --out mean",
            .options = options_of({structure, method_option()}, grid, "dx|mrc")};
  }
};

}  // namespace
}  // namespace traygrid::md::fields

TRAYGRID_PLUGIN(traygrid::md::fields::Potential)
