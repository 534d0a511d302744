#include "kernels/apps/md/pictures/model.hpp"

#include "common/base/error.hpp"
#include "kernels/apps/md/pictures/palette.hpp"
#include "kernels/formats/molecules/radii.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr double usual_spacing = 0.5;
constexpr std::size_t many_atoms = 200'000;  // More get twice that spacing.
constexpr double coarsest_spacing = 1.5;

double radius_scale(const Params& params) { return find_param<double>(params, "radius-scale").value(); }

// A small molecule has sharp curves and few points, so it gets a finer grid.
double default_spacing(const Params& params, std::span<const Ball> balls) {
  constexpr double points_in_a_radius = 20;  // This is the radius of a ball with the volume of all atoms.
  double cubes = 0;
  for (const Ball& ball : balls) cubes += ball.radius * ball.radius * ball.radius;
  return std::min(std::cbrt(cubes) / points_in_a_radius,
                  usual_spacing * radius_scale(params) * (balls.size() > many_atoms ? 2 : 1));
}

// Some programs write 9999 for a position that is not known.
void warn_of_strays(const Model& model, System& system) {
  constexpr std::size_t least_atoms = 10;
  constexpr double atom_width = 4;
  constexpr double strays_factor = 10;
  const std::size_t count = model.balls.size();
  if (count < least_atoms) return;
  const auto ranked = [](std::vector<float> values, std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
    return values[rank];
  };
  std::vector<float> distances(count);
  for (const auto axis : {&Point::x, &Point::y, &Point::z}) {
    std::vector<float> along(count);
    std::ranges::transform(model.balls, along.begin(), [&](const Ball& ball) { return ball.centre.*axis; });
    const float middle = ranked(along, count / 2);
    for (std::size_t i = 0; i < count; ++i)
      distances[i] = std::max(distances[i], std::abs(along[i] - middle));
  }
  const auto farthest = std::ranges::max_element(distances);
  if (*farthest < strays_factor * (ranked(distances, count * 3 / 4) + atom_width)) return;
  system.warnings.push_back(
      fmt::format("the atom of index {} lies {:.0f} Å from most others, which makes those small in a "
                  "picture; --select can leave it out",
                  model.atoms[farthest - distances.begin()], *farthest));
}

}  // namespace

std::vector<Ball> Model::balls_in(std::vector<Position> positions, const Frame& frame) const {
  constexpr float farthest_angstroms = 1e5;
  positions = placing.place(std::move(positions), frame).positions;
  std::vector<Ball> placed = balls;
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    const auto [x, y, z] = positions[atoms[i]];
    if (std::max({std::abs(x), std::abs(y), std::abs(z)}) > farthest_angstroms) {
      throw bad_input(
          "in frame {}, atom {} is more than {} Å from the origin: leave it out with --select or --frames",
          frame.place, atoms[i], farthest_angstroms);
    }
    placed[i].centre = {x, y, z};
  }
  return placed;
}

std::vector<tg::Option> model_options(const std::vector<tg::Option>& own) {
  std::vector options{tg::file_argument("structure", "STRUCTURE", "the atoms: PDB, mmCIF, PQR, GRO or XYZ")};
  options.insert(options.end(), own.begin(), own.end());
  options.insert(
      options.end(),
      {select_option(), tg::choice("color", "element|chain|residue", "what the colours tell"),
       tg::number("radius-scale", "FACTOR", {0.1, 4}, "multiplies the atoms' radii", 1),
       tg::number(
           "level", "SHARE", {0.02, 0.9},
           "the surface's contour, as a share of one Gaussian's height; lower follows the atoms more closely",
           0.5),
       tg::number("spacing", "A", {0.01, 20},
                  "between the points of the surface's grid, in Å; by default 0.5, less for a small molecule "
                  "and more for "
                  "a huge one"),
       cell_option(), no_unwrap_option(), no_splice_option()});
  return options;
}

Model read_model(const Params& params, const Files& inputs, System& system) {
  constexpr float least_radius = 1e-3F;
  const std::vector<float> radii = radii_of(system.structure);
  Model model{.atoms = system.selection};
  std::erase_if(model.atoms, [&](int atom) { return radii[atom] < least_radius; });
  if (model.atoms.empty()) {
    throw bad_input("none of the selected atoms of {} has a radius, so there is nothing to show",
                    system.structure.name)
        .in_field("params.select");
  }
  const auto unsized = std::ranges::count_if(system.selection, [&](int atom) {
    return radii[atom] < least_radius && system.structure.atoms[atom].site != Site::dummy;
  });
  if (unsized > 0)
    system.warnings.push_back(fmt::format("{} gives {} of the atoms a radius of 0, so they were left out",
                                          system.structure.name, unsized));
  const std::vector<unsigned> colours =
      colours_of(system.structure, model.atoms, text_param(params, "color"));
  const auto scale = static_cast<float>(radius_scale(params));
  model.balls.resize(colours.size());
  for (std::size_t i = 0; i < colours.size(); ++i)
    model.balls[i] = {{}, scale * radii[model.atoms[i]], colours[i]};

  // A film shows the motion that the file has, unless the user names atoms to hold still.
  Params placing = params;
  placing["no-fit"] = !params.contains("fit");
  model.placing = fields::Placing(placing, inputs, system, model.atoms, fields::Placing::Images::nearest);
  model.balls = model.balls_in(system.structure.positions, system.trajectory.frames.front());
  warn_of_strays(model, system);
  return model;
}

Smoothing read_smoothing(const Params& params, std::span<const Ball> balls, const Bounds& bounds) {
  const double farthest = std::max(std::ranges::max(bounds.high), -std::ranges::min(bounds.low));
  const double finest = farthest / farthest_point;
  const std::optional<double> asked = find_param<double>(params, "spacing");
  if (asked && *asked < finest) {
    throw bad_input("for atoms {:.0f} Å away, single precision needs a --spacing of more than {:.2g}",
                    farthest, finest)
        .in_field("params.spacing");
  }
  return {find_param<double>(params, "level").value(),
          asked.value_or(std::max(default_spacing(params, balls), finest))};
}

// It is as if so many atoms lay in one place as can crowd together at the surface of a molecule.
double swelling_of(const Params& params, std::size_t atoms) {
  const double crowd = std::clamp(8 * std::pow(radius_scale(params), 3), 1.0, static_cast<double>(atoms));
  return std::sqrt(1 - std::log(crowd) / std::log(find_param<double>(params, "level").value()));
}

void coarsen(Smoothing& smoothing, const Params& params, double spacing) {
  smoothing.spacing = std::max(smoothing.spacing, std::min(spacing, coarsest_spacing * radius_scale(params)));
}

}  // namespace traygrid::md::pictures
