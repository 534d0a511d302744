#include "kernels/apps/md/ligands/probe.hpp"

#include <numbers>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/words.hpp"
#include "kernels/formats/number_list.hpp"

namespace traygrid::md::ligands {
namespace {

constexpr std::size_t most_poses = 20'000;

struct Gas {
  std::string_view formula;
  std::string_view other_names;
  Well first;
  Well second{};
  double bond = 0;
};

// The first four have the CHARMM parameters with which the method was established. The others have the usual
// fits to the pure substance.
constexpr std::array<Gas, 11> gases{{
    {"Xe", "xenon", {0.494, 2.24}},
    {"O2", "oxygen dioxygen", {0.12, 1.7}, {0.12, 1.7}, 1.23},
    {"CO", "carbonmonoxide", {0.11, 2.1}, {0.12, 1.7}, 1.128},
    {"NO", "nitricoxide nitrogenmonoxide", {0.2, 1.85}, {0.12, 1.7}, 1.15},
    {"N2", "nitrogen dinitrogen", {0.0715, 1.858}, {0.0715, 1.858}, 1.1},
    {"H2", "hydrogen dihydrogen", {0.068, 1.661}},
    {"CH4", "methane", {0.294, 2.093}},
    {"He", "helium", {0.0203, 1.434}},
    {"Ne", "neon", {0.0707, 1.543}},
    {"Ar", "argon", {0.238, 1.911}},
    {"Kr", "krypton", {0.34, 2.02}},
}};

// CHARMM's files give depths a minus sign, so people type them either way.
Probe own_probe(const std::vector<double>& numbers) {
  Probe probe{"a probe of the given parameters", {{std::abs(numbers[0]), numbers[1]}}};
  if (numbers.size() > 2) {
    probe.sites.push_back({std::abs(numbers[2]), numbers[3]});
    probe.bond = numbers[4];
  }
  const auto is_odd = [](const Well& site) {
    return site.depth < 1e-6 || site.depth > 5 || site.radius < 0.5 || site.radius > 5;
  };
  if (std::ranges::any_of(probe.sites, is_odd) || probe.bond < 0 || probe.bond > 5) {
    throw bad_input(
        "--probe takes depths above 0 and up to 5 kcal/mol, radii (Rmin/2) from 0.5 to 5 Å, and a bond of up "
        "to 5 Å: check the order and the units")
        .in_field("params.probe");
  }
  return probe;
}

using Triangle = std::array<Vector, 3>;

// Two of its corners lie on the x axis, and two more in the plane of x and y. VMD's lies alike.
std::vector<Triangle> icosahedron() {
  const auto corner = [](int tenths) {
    const double angle = std::numbers::pi * tenths / 5;
    return scaled({tenths % 2 == 0 ? 1.0 : -1.0, 2 * std::cos(angle), 2 * std::sin(angle)},
                  1 / std::sqrt(5.0));
  };
  std::vector<Triangle> faces;
  for (int i = 0; i < 10; ++i) {
    faces.push_back({corner(i), corner(i + 1), corner(i + 2)});
    faces.push_back({corner(i), Vector{i % 2 == 0 ? 1.0 : -1.0, 0, 0}, corner(i + 2)});
  }
  return faces;
}

// Gives the points of a lattice that cuts each of the icosahedron's edges into `parts`, some of them twice.
std::vector<Vector> geodesic_points(int parts) {
  std::vector<Vector> points;
  for (const auto& [a, b, c] : icosahedron()) {
    for (int i = 0; i <= parts; ++i) {
      for (int j = 0; i + j <= parts; ++j)
        points.push_back(plus(plus(scaled(a, i), scaled(b, j)), scaled(c, parts - i - j)));
    }
  }
  return points;
}

// Gives vectors along `count` directions, but perhaps only one of two that are opposite.
std::vector<Vector> evenly_spread(int count) {
  if (count == 6) return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  if (count == 8) return {{1, 1, 1}, {1, 1, -1}, {1, -1, 1}, {-1, 1, 1}};
  if (count == 20 || count == 32) {
    std::vector<Vector> points = count == 32 ? geodesic_points(1) : std::vector<Vector>();
    for (const auto& [a, b, c] : icosahedron()) points.push_back(plus(plus(a, b), c));
    return points;
  }
  for (int parts = 1; parts <= 6; ++parts) {
    if (count == 10 * parts * parts + 2) return geodesic_points(parts);
  }
  throw bad_input(
      "{} directions cannot be spread evenly: --orientations takes 6, 8, 12, 20, 32, 42, 92, 162, 252 or 362",
      count)
      .in_field("params.orientations");
}

// Gives the steps from the probe's middle to its second atom.
std::vector<Vector> half_bonds(const Probe& probe, int orientations) {
  const std::vector<Vector> points = evenly_spread(orientations);
  if (probe.sites.size() == 1) return {Vector{}};
  std::vector<Vector> axes;
  for (const Vector& point : points) {
    const Vector axis = scaled(point, 1 / length(point));
    if (std::ranges::none_of(axes, [&](const Vector& other) { return length(cross(axis, other)) < 1e-6; }))
      axes.push_back(axis);
  }
  std::vector<Vector> steps;
  for (const Vector& axis : axes) {
    steps.push_back(scaled(axis, probe.bond / 2));
    if (probe.sites[0] != probe.sites[1]) steps.push_back(scaled(axis, -probe.bond / 2));
  }
  return steps;
}

}  // namespace

std::string known_gases() {
  std::string list;
  for (const Gas& gas : gases) list += fmt::format("{}{}", list.empty() ? "" : ", ", gas.formula);
  return list;
}

Probe read_probe(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, [](char letter) { return is_blank(letter) || letter == '-' || letter == '_'; });
  for (const Gas& gas : gases) {
    if (name != lower_case(gas.formula) && !is_among(name, gas.other_names)) continue;
    return {std::string(gas.formula),
            gas.bond > 0 ? std::vector{gas.first, gas.second} : std::vector{gas.first}, gas.bond};
  }
  if (const std::vector<double> numbers = parse_number_list(text); numbers.size() == 2 || numbers.size() == 5)
    return own_probe(numbers);
  throw bad_input(
      "--probe takes one of {}, or an atom's DEPTH,RADIUS in kcal/mol and Å, or "
      "DEPTH,RADIUS,DEPTH,RADIUS,BOND for two atoms; not '{}'",
      known_gases(), excerpt(text))
      .in_field("params.probe");
}

std::vector<Pose> poses_of(const Probe& probe, double spacing, int subsamples, int orientations) {
  const std::vector<Vector> steps = half_bonds(probe, orientations);
  const auto offset = [&](int index) { return ((index % subsamples + 0.5) / subsamples - 0.5) * spacing; };
  const auto padded = [](const Vector& vector) {
    const auto [x, y, z] = to_position(vector);
    return std::array{x, y, z, 0.0F};
  };
  std::vector<Pose> poses;
  for (int place = 0; place < subsamples * subsamples * subsamples; ++place) {
    const Vector middle{offset(place), offset(place / subsamples), offset(place / subsamples / subsamples)};
    for (const Vector& step : steps)
      poses.push_back({padded(minus(middle, step)), padded(plus(middle, step))});
  }
  if (poses.size() <= most_poses) return poses;
  throw bad_input(
      "the probe would have {} poses at each point, but the limit is {}: give fewer --subsamples or "
      "--orientations",
      poses.size(), most_poses)
      .in_field("params.subsamples");
}

}  // namespace traygrid::md::ligands
