// Multilevel summation and `ions` against plain sums in double precision.
#include "kernels/apps/md/fields/multilevel/multilevel.hpp"

#include <random>

#include "kernels/apps/md/fields/ions/sites.hpp"
#include "kernels/apps/md/fields/slab_sums.hpp"
#include "tests/kernels/md/fields/results.hpp"

namespace traygrid::md::fields {
namespace {

struct Charges {
  void add(const Vector& place, double charge, std::string_view residue = "UNK") {
    constexpr double steps = 8;  // Eighths are exact in the file, and in single precision.
    Vector& rounded = places.emplace_back();
    for (int axis = 0; axis < 3; ++axis) rounded[axis] = std::round(place[axis] * steps) / steps;
    charges.push_back(charge);
    text += fmt::format("ATOM {} {} {} {} {} {} {} {} 1.5\n", places.size(), residue == "HOH" ? "O" : "C",
                        residue, places.size(), rounded[0], rounded[1], rounded[2], charge);
  }

  double potential(const Vector& point) const {
    double sum = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] != point) sum += charges[i] / length(minus(places[i], point));
    }
    return sum;
  }

  std::vector<Term> terms() const {
    std::vector<Term> terms(places.size());
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = {places[i], charges[i]};
    return terms;
  }

  AppResult run_with(std::string_view app, Params params, const Pool& pool = {}) const {
    MemoryFiles files;
    files["a.pqr"] = text;
    params["structure"] = "a.pqr"s;
    return run(app, params, files, pool);
  }

  std::vector<Vector> places;
  std::vector<double> charges;
  std::string text;
};

// Makes neutral molecules of three charges, as dense as water and turned at random.
Charges neutral_liquid(int side, unsigned seed = 1) {
  std::mt19937 random(seed);
  const auto direction = [&] {
    Vector vector{};
    for (double& part : vector) part = static_cast<double>(random() % 200) - 99.5;
    return scaled(vector, 1 / length(vector));
  };
  Charges liquid;
  for (int i = 0; i < side * side * side; ++i) {
    const std::array steps{i % side, i / side % side, i / side / side};
    const Vector middle = plus({3.1 * steps[0], 3.1 * steps[1], 3.1 * steps[2]}, scaled(direction(), 0.4));
    liquid.add(middle, -0.834);
    liquid.add(plus(middle, direction()), 0.417);
    liquid.add(plus(middle, direction()), 0.417);
  }
  return liquid;
}

std::vector<Sample> multilevel_map(const Charges& system, Params params, const Pool& pool = {}) {
  params.insert({{"method", "msm"s}, {"format", "mrc"s}});
  const AppResult result = system.run_with("potential", params, pool);
  CHECK(result.figures.at("msm") == 1);
  return read_mrc(result, "potential.mrc");
}

// Gives the largest error at some 2,000 points, as a share of the value there plus the mean magnitude.
double multilevel_error(const std::vector<Sample>& samples,
                        const std::function<double(const Vector&)>& oracle) {
  std::vector<Sample> some;
  double sum = 0;
  for (std::size_t i = 0; i < samples.size(); i += samples.size() / 2000 | 1) {
    some.push_back(samples[i]);
    sum += std::abs(oracle(samples[i].point));
  }
  return worst_error(some, oracle, sum / static_cast<double>(some.size()));
}

TEST_CASE("multilevel summation gives a neutral liquid's potential on grids of any size and place") {
  const Charges liquid = neutral_liquid(8);
  const std::vector<Params> grids{
      {{"padding", 6.0}},
      {{"spacing", 0.125}, {"origin", "8,8,8"s}, {"size", "13,21,9"s}},
      {{"spacing", 4.0}, {"padding", 60.0}},
      {{"spacing", 0.5}, {"origin", "-20,3,40"s}, {"size", "30,1,17"s}},
      {{"origin", "300,-200,100"s}, {"size", "5"s}},
      {{"origin", "11,12,13"s}, {"size", "1"s}},
  };
  for (std::size_t i = 0; i < grids.size(); ++i) {
    CAPTURE(i);
    CHECK(multilevel_error(multilevel_map(liquid, grids[i]),
                           [&](const Vector& point) { return liquid.potential(point); }) < 1e-3);
  }
}

TEST_CASE("multilevel summation is right at every distance from a charge, and leaves out one on the point") {
  Charges pair;
  pair.add({0, 0, 0}, 1);
  pair.add({-90'000, 70'000, 50'000}, 1000);
  const auto samples =
      multilevel_map(pair, {{"spacing", 0.25}, {"origin", "-5,-0.25,0"s}, {"size", "2000,3,2"s}});
  CHECK(worst_error(
            samples, [&](const Vector& point) { return pair.potential(point); }, 0) < 2e-3);
}

TEST_CASE("a multilevel sum does not depend on how the grid is cut") {
  const Charges liquid = neutral_liquid(5);
  const Params params{{"spacing", 0.5}, {"origin", "3,3,-40"s}, {"size", "9,10,200"s}};
  const auto whole = multilevel_map(liquid, params);
  const auto cut = multilevel_map(liquid, params, eager_pool(7, 7));
  REQUIRE(whole.size() == cut.size());
  double worst = 0;
  for (std::size_t i = 0; i < cut.size(); ++i)
    worst = std::max(worst, std::abs(cut[i].value - whole[i].value));
  CHECK(worst < 2e-6);
}

TEST_CASE("slabs that share the lattices of the whole grid get the values of those that do not") {
  const Charges liquid = neutral_liquid(4);
  const std::vector<Term> terms = liquid.terms();
  const auto device = open_device_under_test();
  const auto summation = make_summation(*device);
  const Layout layout{.file = {{{2, 2, -30}, 1, {9, 10, 70}}}, .slabs = 5, .is_multilevel = true};
  const MultilevelSum whole = SlabSums(*summation, layout, 1, device->threads()).prepare_grid(terms);
  for (int slab = 0; slab < layout.slabs; ++slab) {
    SlabSums alone(*summation, layout, slab, device->threads());
    alone.add(alone.place(terms));
    CHECK(std::ranges::equal(alone.take(), SlabSums(*summation, layout, slab, device->threads()).take(whole),
                             [](float one, float other) { return std::abs(one - other) < 2e-6; }));
  }
}

TEST_CASE("multilevel summation averages a trajectory") {
  const std::vector frames{neutral_liquid(3, 1), neutral_liquid(3, 2), neutral_liquid(3, 3)};
  MemoryFiles files;
  files["a.pqr"] = frames[0].text;
  for (const Charges& frame : frames) {
    files["a.xyz"] += fmt::format("{}\n\n", frame.places.size());
    for (const auto& [x, y, z] : frame.places) files["a.xyz"] += fmt::format("C {} {} {}\n", x, y, z);
  }
  const Params params{
      {"structure", "a.pqr"s}, {"trajectory", "a.xyz"s}, {"method", "msm"s}, {"no-fit", true}};
  const auto mean = [&](const Vector& point) {
    return (frames[0].potential(point) + frames[1].potential(point) + frames[2].potential(point)) / 3;
  };
  CHECK(multilevel_error(
            read_dx(run("potential", params, files, eager_pool(2, 2)).outputs.at("potential.dx")), mean) <
        1e-3);
}

TEST_CASE("only a large job takes multilevel summation by itself, and says so") {
  const Charges liquid = neutral_liquid(16);
  CHECK(liquid.run_with("potential", {{"size", "4"s}}).figures.at("msm") == 0);
  const AppResult large =
      liquid.run_with("potential", {{"size", "120"s}, {"spacing", 2.0}, {"format", "mrc"s}});
  CHECK(large.figures.at("msm") == 1);
  CHECK_MENTIONS(large.warnings.at(0), "--method direct");
}

std::vector<Vector> read_ions(const AppResult& result) {
  std::vector<Vector> ions;
  std::istringstream text(result.outputs.at("ions.pdb"));
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("HETATM"))
      ions.push_back(
          {std::stod(line.substr(30, 8)), std::stod(line.substr(38, 8)), std::stod(line.substr(46, 8))});
  }
  return ions;
}

double nearest_image_distance(const Vector& gap, const std::optional<Cell>& cell) {
  double least = dot(gap, gap);
  for (int i = 0; cell && i < 125; ++i) {
    const std::array steps{i % 5 - 2, i / 5 % 5 - 2, i / 25 - 2};
    Vector image = gap;
    for (int axis = 0; axis < 3; ++axis) image = plus(image, scaled(cell->edges[axis], steps[axis]));
    least = std::min(least, dot(image, image));
  }
  return std::sqrt(least);
}

// The points come in the order of x, then y, then z.
std::vector<Sample> free_sites(const Charges& system, const Grid& grid, const IonRules& rules) {
  std::vector<Sample> sites;
  const auto [nx, ny, nz] = grid.size;
  for (int i = 0; i < nx * ny * nz; ++i) {
    const std::array steps{i / nz / ny, i / nz % ny, i % nz};
    const Vector point =
        plus(grid.origin, scaled({1.0 * steps[0], 1.0 * steps[1], 1.0 * steps[2]}, grid.spacing));
    const Vector outward = minus(point, rules.middle);
    if (nearest_image_distance(outward, rules.cell) < length(outward) - 1e-9) continue;
    const auto is_near = [&](const Vector& atom) {
      return nearest_image_distance(minus(point, atom), rules.cell) < rules.from_atoms - 1e-9;
    };
    if (std::ranges::none_of(system.places, is_near)) sites.push_back({point, system.potential(point)});
  }
  return sites;
}

std::vector<Vector> plain_ions(const Charges& system, const Grid& grid, const IonRules& rules) {
  std::vector<Sample> sites = free_sites(system, grid, rules);
  std::vector<Vector> ions;
  while (std::ssize(ions) < rules.count && !sites.empty()) {
    const auto energy = [&](const Sample& site) { return rules.charge * site.value; };
    const double least = energy(std::ranges::min(sites, {}, energy));
    const Vector ion =
        std::ranges::find_if(sites, [&](const Sample& site) { return energy(site) <= least + 1e-9; })->point;
    ions.push_back(ion);
    std::vector<Sample> left;
    for (const auto& [point, value] : sites) {
      const double distance = nearest_image_distance(minus(point, ion), rules.cell);
      if (distance >= rules.between - 1e-9) left.push_back({point, value + rules.charge / distance});
    }
    sites = left;
  }
  return ions;
}

Params grid_params(const Grid& grid, Params params) {
  params.insert({{"origin", fmt::format("{},{},{}", grid.origin[0], grid.origin[1], grid.origin[2])},
                 {"size", fmt::format("{},{},{}", grid.size[0], grid.size[1], grid.size[2])},
                 {"spacing", grid.spacing}});
  return params;
}

TEST_CASE("ions take the sites of a plain search, with a map of either method") {
  for (const int side : {2, 13}) {
    Charges system = neutral_liquid(side);
    system.add({1, 2, 3}, 6);
    const Grid grid{{-9, -8, -7}, side == 2 ? 1.0 : 2.0, {24, 25, 26}};
    const AppResult result = system.run_with("ions", grid_params(grid, {}), eager_pool(3, 3));
    CHECK(result.figures.at("msm") == (side == 2 ? 0 : 1));
    CHECK(read_ions(result) == plain_ions(system, grid, {6, -1, 5, 5}));
    CHECK_MENTIONS(result.outputs.at("ions.pdb"), "CL1-");
  }
}

TEST_CASE("of equal sites, ions take the one with the least x, y and z") {
  Charges lone;
  lone.add({0, 0, 0}, -8);
  const Grid grid{{-10, -10, -10}, 1, {21, 21, 21}};
  const auto ions = read_ions(lone.run_with("ions", {{"count", 12.0}, {"charge", 2.0}, {"between", 3.0}}));
  CHECK(ions == plain_ions(lone, grid, {12, 2, 5, 3}));
  CHECK(ions.at(0) == Vector{-5, 0, 0});
}

TEST_CASE("the sites do not depend on the errors of the map") {
  Charges system = neutral_liquid(2);
  system.add({1, 2, 3}, -3);
  const Grid grid{{-8, -8, -8}, 1, {20, 20, 20}};
  std::mt19937 random(1);
  RawVector<float> map(grid.points());
  for (int i = 0; i < std::ssize(map); ++i) {
    const std::array steps{i % 20, i / 20 % 20, i / 400};
    const Vector point = plus(grid.origin, {1.0 * steps[0], 1.0 * steps[1], 1.0 * steps[2]});
    map[i] = static_cast<float>(system.potential(point) + 1e-4 * static_cast<double>(random() % 100));
  }
  const IonRules rules{20, 1, 4, 4};
  CHECK(place_ions(system.terms(), grid, map, rules, 2) == plain_ions(system, grid, rules));
}

TEST_CASE("in a periodic cell, ions keep their distances from all images, and take the water's place") {
  Charges solute;
  for (int i = 0; i < 8; ++i) solute.add({1.25 * i, 0.5 * (i % 2), 0.125 * i}, i % 3 == 0 ? -1 : -0.125);
  const IonRules rules{9, 1, 5, 5, Cell::from_shape({17, 18, 19}, {70, 65, 80}), {4.375, 0.25, 0.4375}};
  const Grid grid{{-10, -14, -14}, 1, {29, 29, 29}};
  Charges solvated = solute;
  solvated.add({4, 7, 0}, 0.5, "HOH");
  const AppResult result =
      solvated.run_with("ions", grid_params(grid, {{"count", 9.0}, {"cell", "17,18,19,70,65,80"s}}));
  CHECK(read_ions(result) == plain_ions(solute, grid, rules));
  CHECK_MENTIONS(result.warnings.at(0), "water was left out");
}

TEST_CASE("a common ion's name gives its charge and its element, and another name gives neither") {
  Charges lone;
  lone.add({0, 0, 0}, -4);
  const auto pdb = [&](const Params& params) { return lone.run_with("ions", params).outputs.at("ions.pdb"); };
  CHECK_MENTIONS(pdb({{"resname", "CAL"s}}), "2 IONS OF CHARGE +2");
  CHECK_MENTIONS(pdb({{"resname", "Cl-"s}, {"count", 1.0}}), "ION CL1-\n");
  CHECK_MENTIONS(pdb({{"charge", 4.0}}), "ION   4+\n");
  CHECK_THROWS(pdb({{"resname", "CL"s}, {"charge", 1.0}}));
}

TEST_CASE("without a cell, ions take the place of bulk water, but keep away from a little") {
  Charges system;
  system.add({0, 0, 0}, -1);
  system.add({-6, 0, 0}, 0, "HOH");
  CHECK(read_ions(system.run_with("ions", {})).at(0) != Vector{-5, 0, 0});
  system.add({6, 0, 0}, 0, "HOH");
  CHECK(read_ions(system.run_with("ions", {})).at(0) == Vector{-5, 0, 0});
}

TEST_CASE("ions says when there is no room, and what else it cannot do") {
  Charges lone;
  lone.add({0, 0, 0}, -1);
  const auto failure = [&](const Params& params) -> std::string {
    try {
      lone.run_with("ions", params);
    } catch (const Error& error) {
      return error.what();
    }
    return "it ran";
  };
  CHECK_MENTIONS(failure({{"count", 9.0}, {"padding", 3.0}}), "room for only 8 of the 9 ions");
  CHECK_MENTIONS(failure({{"cell", "5"s}}), "room for only 0 of the 1");
  CHECK_MENTIONS(failure({{"charge", -1.0}}), "give --count");
  CHECK_MENTIONS(failure({{"charge", 0.0}}), "must not be zero");
  CHECK_MENTIONS(failure({{"resname", "N\nA"s}}), "one to four");
}

}  // namespace
}  // namespace traygrid::md::fields
