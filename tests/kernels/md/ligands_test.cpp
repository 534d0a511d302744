// `ligands` and `density --correlate` against their formulas in double precision.
#include <numbers>
#include <random>

#include "kernels/formats/molecules/wells.hpp"
#include "kernels/formats/plot.hpp"
#include "tests/kernels/md/fields/results.hpp"
#include "tests/kernels/md/molecules.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double thermal_energy = 0.0019872041 * 300;
constexpr Well xenon{0.494, 2.24};
constexpr Well carbon{0.07, 1.9924};

std::string xyz_of(const std::vector<Positions>& frames) {
  std::string text;
  for (const Positions& frame : frames) {
    text += fmt::format("{}\n\n", frame.size());
    for (const auto [x, y, z] : frame) text += fmt::format("C {} {} {}\n", x, y, z);
  }
  return text;
}

std::vector<Positions> gas(int frames, int atoms, float width) {
  std::mt19937 random(atoms);
  const auto draw = [&] { return static_cast<float>(random() % 100'000) * width / 100'000; };
  std::vector<Positions> all(frames, Positions(atoms));
  for (Positions& frame : all) std::ranges::generate(frame, [&] { return Position{draw(), draw(), draw()}; });
  return all;
}

double pair_energy(const Well& one, const Well& other, double distance) {
  const double sixth = std::pow((one.radius + other.radius) / distance, 6);
  return std::sqrt(one.depth * other.depth) * sixth * (sixth - 2) / thermal_energy;
}

// Its atoms are all carbon, and its grid has a spacing of 1 Å.
struct LigandOracle {
  double operator()(const Vector& point) const {
    double sum = 0;
    double trials = 0;
    const auto offset = [&](int index) { return (index % subsamples + 0.5) / subsamples - 0.5; };
    for (int i = 0; i < subsamples * subsamples * subsamples; ++i) {
      const Vector middle =
          plus(point, {offset(i), offset(i / subsamples), offset(i / subsamples / subsamples)});
      for (const Positions& frame : frames) {
        for (const Vector& step : half_bonds) {
          sum += std::exp(-energy(frame, first, minus(middle, step)) -
                          energy(frame, second, plus(middle, step)));
          ++trials;
        }
      }
    }
    return std::min(87.0, -std::log(sum / trials));
  }

  double energy(const Positions& frame, const Well& site, const Vector& place) const {
    double sum = 0;
    for (const Position& atom : frame) {
      for (const Vector& shift : shifts) {
        const double distance = length(minus(plus(to_vector(atom), shift), place));
        if (site.depth > 0 && distance < cutoff) sum += pair_energy(site, carbon, distance);
      }
    }
    return sum;
  }

  std::vector<Positions> frames;
  Well first = xenon;
  Well second{};
  std::vector<Vector> half_bonds{Vector{}};
  std::vector<Vector> shifts{Vector{}};
  int subsamples = 3;
  double cutoff = 10;
};

// A pair at the cutoff is worth 0.002 kT.
void check_energies(const std::vector<Sample>& samples, const LigandOracle& oracle) {
  CHECK(worst_error(samples, oracle, 30) < 1e-4);
  CHECK(std::ranges::any_of(samples, [](const Sample& sample) { return sample.value < 0; }));
}

AppResult run_ligands(Params params, const Files& files, const Pool& pool = {}) {
  params.insert({{"trajectory", std::vector{"a.xyz"s}}, {"probe", "xenon"s}});
  return run("ligands", params, files, pool);
}

double energy_at(const std::string& point, Params params, const Files& files) {
  params.insert({"subsamples", 1.0});
  return read_dx(run_ligands(at_point(params, point), files).outputs.at("free_energy.dx"))[0].value;
}

TEST_CASE("xenon's free energy is the mean over frames and places, from deep wells up to the ceiling") {
  const LigandOracle oracle{gas(3, 30, 11)};
  MemoryFiles files;
  files["a.xyz"] = xyz_of(oracle.frames);
  const Params params{{"origin", "-3,1,2"s}, {"size", "11,6,9"s}, {"no-fit", true}};
  const AppResult result = run_ligands(params, files, eager_pool(7, 7));
  CHECK(result.packs.front() > 3);
  check_energies(read_dx(result.outputs.at("free_energy.dx")), oracle);
  CHECK(result.figures.at("maximum") == 87);
  CHECK_MENTIONS(result.warnings.back(), "by element");
}

TEST_CASE("a probe feels every image of a slanted cell that is narrower than the cutoff") {
  LigandOracle oracle{.frames = gas(2, 4, 8), .shifts = {}, .subsamples = 2};
  const auto [a, b, c] = Cell::from_shape({8, 9, 9}, {80, 100, 70})->edges;
  for (int i = 0; i < 7 * 7 * 7; ++i) {
    const auto along = [&](const Vector& edge, int index) { return scaled(edge, index % 7 - 3); };
    oracle.shifts.push_back(plus(plus(along(a, i), along(b, i / 7)), along(c, i / 49)));
  }
  MemoryFiles files;
  files["a.xyz"] = xyz_of(oracle.frames);
  const Params params{{"origin", "0,1,2"s}, {"size", "7,5,6"s}, {"cell", "8,9,9,80,100,70"s},
                      {"subsamples", 2.0},  {"no-fit", true},   {"format", "mrc"s}};
  check_energies(read_mrc(run_ligands(params, files, eager_pool(3, 3)), "free_energy.mrc"), oracle);
}

TEST_CASE("a probe of two atoms points to each corner of an icosahedron") {
  LigandOracle oracle{.frames = gas(1, 20, 11), .first = {0.11, 2.1}, .second = {0.12, 1.7}, .subsamples = 2};
  Params params{{"probe", "Carbon monoxide"s},
                {"origin", "0,1,2"s},
                {"size", "7,5,6"s},
                {"subsamples", 2.0},
                {"orientations", 12.0}};
  double bond = 1.128;
  SUBCASE("if they differ") {}
  SUBCASE("if they are alike") {
    oracle.first = oracle.second;
    params["probe"] = "-0.12, 1.7, -0.12, 1.7, 1.2"s;
    bond = 1.2;
  }
  oracle.half_bonds = {{bond / 2, 0, 0}, {-bond / 2, 0, 0}};
  for (int i = 0; i < 10; ++i) {
    const double angle = std::numbers::pi * i / 5;
    oracle.half_bonds.push_back(
        scaled({i % 2 == 0 ? 0.5 : -0.5, std::cos(angle), std::sin(angle)}, bond / std::sqrt(5.0)));
  }
  MemoryFiles files;
  files["a.xyz"] = xyz_of(oracle.frames);
  check_energies(read_dx(run_ligands(params, files).outputs.at("free_energy.dx")), oracle);
}

TEST_CASE("hundreds of frames add up in one pack") {
  const LigandOracle oracle{.frames = gas(600, 2, 9), .subsamples = 1};
  MemoryFiles files;
  files["a.xyz"] = xyz_of(oracle.frames);
  CHECK(std::abs(energy_at("4,4,4", {{"no-fit", true}}, files) - oracle({4, 4, 4})) < 1e-4);
}

TEST_CASE("a well that is deeper than a float's range keeps its depth") {
  MemoryFiles files;
  files["a.xyz"] = xyz_of({{{4, 0, 0}, {-4, 0, 0}, {0, 4, 0}, {0, -4, 0}}});
  CHECK(energy_at("0,0,0", {{"probe", "5,2"s}, {"temperature", 10.0}}, files) ==
        doctest::Approx(4 * 30 * pair_energy({5, 2}, carbon, 4)));
}

TEST_CASE("a protein that turns and drifts is held where the first frame has it") {
  const Positions helices = two_helices(4);
  Positions turned = helices;
  for (auto& [x, y, z] : turned) std::tie(x, y) = std::pair(20 - y, x + 3);
  MemoryFiles files;
  files["a.gro"] = gro_of(alpha_carbons(helices), 0);
  files["a.xyz"] = xyz_of({helices, turned});
  files["a.prm"] = "NONBONDED\nCA 0 -0.07 1.9924\n";
  const Params params{
      {"topology", "a.gro"s}, {"parameters", std::vector{"a.prm"s}}, {"subsamples", 1.0}, {"spacing", 2.0}};
  const auto samples = read_dx(run_ligands(params, files).outputs.at("free_energy.dx"));
  check_energies(samples, {.frames = {helices}, .subsamples = 1});
  CHECK(samples.front().point == Vector{-8, -8, -6});
}

bool warns(const AppResult& result, std::string_view part) {
  return std::ranges::any_of(
      result.warnings, [&](const std::string& warning) { return warning.find(part) != std::string::npos; });
}

// Two helices, and after them a ligand of two atoms that the file has put `step` along x from its site.
std::vector<Named> bound_ligand(float step) {
  std::vector<Named> atoms = alpha_carbons(two_helices(4));
  atoms.push_back({"LIG", "C1", true, {14 + step, 1, 10}});
  atoms.push_back({"LIG", "C2", false, {15.5F + step, 1, 10}});
  return atoms;
}

TEST_CASE("--around finds its atoms beside the solute, wherever the file has wrapped them") {
  MemoryFiles files;
  files["a.prm"] = "NONBONDED\nCA 0 -0.07 2\nC 0 -0.07 2\n";
  Params params{{"trajectory", std::vector{"a.gro"s}},
                {"parameters", std::vector{"a.prm"s}},
                {"around", "resname LIG"s},
                {"subsamples", 1.0}};
  SUBCASE("if they are selected") {}
  SUBCASE("if they are not") { params["select"] = "protein"s; }
  for (const float step : {0.0F, -50.0F}) {
    files["a.gro"] = gro_of(bound_ligand(step), 50);
    const AppResult result = run_ligands(params, files);
    CHECK(read_dx(result.outputs.at("free_energy.dx")).front().point == Vector{9, -4, 5});
    CHECK(result.figures.at("minimum") < 0);
  }
}

TEST_CASE("a probe feels the images of a protein that is alone in its cell") {
  MemoryFiles files;
  files["a.gro"] = gro_of(alpha_carbons(two_helices(4)), 50);
  files["a.prm"] = "NONBONDED\nCA 0 -0.07 2\n";
  Params params{{"trajectory", std::vector{"a.gro"s}}, {"parameters", std::vector{"a.prm"s}}};
  CHECK(energy_at("44,0,9", params, files) < 0);
  CHECK(energy_at("44,0,9", params, files) == doctest::Approx(energy_at("-6,0,9", params, files)));
  params["no-images"] = true;
  CHECK(energy_at("44,0,9", params, files) == 0);
}

TEST_CASE("a selection by position takes one location of an atom, and needs wells only for what it matches") {
  const auto model = [](double far) {
    return fmt::format(
        "MODEL\n"
        "HETATM    1  C1 ALIG A   1       0.000   0.000   0.000  0.50  0.00           C\n"
        "HETATM    2  C1 BLIG A   1       0.000   0.500   0.000  0.50  0.00           C\n"
        "HETATM    3  QQ  QQQ A   2    {:8.3f}   0.000   0.000  1.00  0.00\nENDMDL\n",
        far);
  };
  MemoryFiles files;
  files["a.pdb"] = model(90) + model(80);
  files["a.prm"] = "NONBONDED\nC 0 -0.07 1.9924\n";
  Params params{{"trajectory", std::vector{"a.pdb"s}}, {"select", "x < 50"s}};
  SUBCASE("by element") {}
  SUBCASE("by name") { params["parameters"] = std::vector{"a.prm"s}; }
  CHECK(std::abs(energy_at("4,0,0", params, files) - pair_energy(xenon, carbon, 4)) < 1e-4);
  files["a.pdb"] = model(90) + model(40);
  CHECK_THROWS_WITH(energy_at("4,0,0", params, files), doctest::Contains("matches atom 2"));
}

TEST_CASE("a protein with united atoms earns a warning") {
  std::vector<Named> atoms;
  const auto add = [&](std::initializer_list<const char*> names) {
    for (const char* name : names)
      atoms.push_back({"ALA", name, atoms.empty(), {1.4F * static_cast<float>(atoms.size()), 0, 0}});
    MemoryFiles files;
    files["a.gro"] = gro_of(atoms, 0);
    return run_ligands(at_point({{"trajectory", std::vector{"a.gro"s}}}, "0,4,0"), files);
  };
  CHECK(warns(add({"N", "CA", "CB", "C", "O"}), "no hydrogens"));
  CHECK(warns(add({"H"}), "united atoms"));
  CHECK(!warns(add({"HA", "HB1", "HB2", "HB3"}), "hydrogens"));
}

TEST_CASE("the atoms' wells come from the force field") {
  MemoryFiles files;
  files["a.xyz"] = "2\n\nO 0 0 0\nH 1 0 0\n";
  Params params;
  Well oxygen{0.152, 1.7683};
  Well hydrogen{};
  SUBCASE("in a prmtop, where a hydrogen may have none") {
    const auto section = [&](std::string_view flag, std::string_view format, std::string_view values) {
      files["a.prmtop"] += fmt::format("%FLAG {}\n%FORMAT({})\n{}\n", flag, format, values);
    };
    files["a.prmtop"] = "%VERSION  VERSION_STAMP = V0001.000\n";
    section("POINTERS", "20I2", " 2 2 0 0 0 0 0 0 0 0 0 1 0");
    section("ATOM_NAME", "20a4", "O   H   ");
    section("AMBER_ATOM_TYPE", "20a4", "OW  HW  ");
    section("RESIDUE_LABEL", "20a4", "OH  ");
    section("RESIDUE_POINTER", "20I2", " 1");
    section("CHARGE", "5E4.1", " 0.0 0.0");
    section("MASS", "5E4.1", "16.0 1.0");
    section("ATOM_TYPE_INDEX", "20I2", " 2 1");
    section("NONBONDED_PARM_INDEX", "20I2", " 1-1-1 3");
    section("LENNARD_JONES_ACOEF", "5E16.8", "  0.00000000E+00  0.00000000E+00  5.81935564E+05");
    section("LENNARD_JONES_BCOEF", "5E16.8", "  0.00000000E+00  0.00000000E+00  5.94825035E+02");
    params["topology"] = "a.prmtop"s;
  }
  SUBCASE("in CHARMM's files, by a PSF file's types") {
    files["a.psf"] =
        "PSF\n\n       2 !NATOM\n"
        "       1 A    1    OH   O    OH1   -0.660000       15.9990           0\n"
        "       2 A    1    OH   H    7      0.430000        1.0080           0\n";
    files["a.prm"] =
        "* A title\r\nMASS 7 H 1.008\r\nNONBONDED nbxmod 5 -\r\ncutnb 14.0 ctofnb 12.0 ctonnb 10.0\r\n"
        "oh1 0.0 -0.152 1.7683 0.0 -0.01 1.4 ! a comment\r\n!H 0.0 -1 1\r\nNBFIX\r\nOH1 H -0.5 3.0\r\n";
    files["b.str"] = "read para card\nNONBONDED\nH\t0.0\t-0.05\t1.1\nEND\n";
    params = {{"topology", "a.psf"s}, {"parameters", std::vector{"a.prm"s, "b.str"s}}};
    hydrogen = {0.05, 1.1};
  }
  SUBCASE("or else by element, with small hydrogens on oxygen") {
    oxygen = {0.12, 1.7};
    hydrogen = {0.046, 0.2245};
  }
  const double expected = pair_energy(xenon, oxygen, 4) + pair_energy(xenon, hydrogen, 3);
  CHECK(std::abs(energy_at("4,0,0", params, files) - expected) < 1e-4);
}

TEST_CASE("what cannot be sampled is refused, with the way out") {
  MemoryFiles files;
  files["a.xyz"] = xyz_of(gas(1, 2, 9));
  files["types.xyz"] = "2\n\nQq 0 0 0\nQq 5 0 0\n";
  files["a.prm"] = "NONBONDED\nO 0 -0.1 1.7\n";
  const auto refused = [&](Params params) {
    params.insert({{"trajectory", std::vector{"a.xyz"s}}, {"probe", "O2"s}});
    return refusal("ligands", params, files);
  };
  CHECK_MENTIONS(refused({{"probe", "CO2"s}}), "Xe, O2, CO, NO");
  CHECK_MENTIONS(refused({{"probe", "0.5,0.22"s}}), "units");
  CHECK_MENTIONS(refused({{"orientations", 10.0}}), "6, 8, 12, 20");
  CHECK_MENTIONS(refused({{"orientations", 362.0}, {"subsamples", 10.0}}), "give fewer");
  CHECK_MENTIONS(refused({{"trajectory", std::vector{"types.xyz"s}}}), "give --parameters");
  CHECK_MENTIONS(refused({{"parameters", std::vector{"a.prm"s}}}), "'C' of atom 0");
  CHECK_MENTIONS(refused({{"parameters", std::vector{"a.xyz"s}}}), "no NONBONDED section");
}

TEST_CASE("replicas may differ by a pair at the cutoff, but not by a wrong value") {
  const auto agree = [](double factor) {
    return replicas_agree("ligands", "md.ligands.InsertProbe-0-1-0.f64",
                          bytes_of(std::array{1.0, 0.0, 1e-20}),
                          bytes_of(std::array{1.0, 0.0, 1e-20 * factor}));
  };
  CHECK(agree(1.01));
  CHECK(!agree(2));
}

// A noisy map of a model's first frame. It has 16-bit integers, and its columns run along z and its rows
// along x.
struct NoisyMap {
  static constexpr GridSize size{30, 21, 26};
  static constexpr Vector voxel{0.75, 1.25, 1};
  static constexpr GridSize start{-8, 2, -5};
  static constexpr double sigma = 1.5;

  static Vector point(int index) {
    return {(start[0] + index / size[2] % size[0]) * voxel[0],
            (start[1] + index / size[2] / size[0] % size[1]) * voxel[1],
            (start[2] + index % size[2]) * voxel[2]};
  }

  static double density(const Positions& frame, int index) {
    double sum = 0;
    for (const Position& atom : frame) {
      const Vector gap = minus(to_vector(atom), point(index));
      sum += std::exp(-dot(gap, gap) / (2 * sigma * sigma));
    }
    return sum;
  }

  explicit NoisyMap(const Positions& model) : values(std::size_t{size[0]} * size[1] * size[2]) {
    std::mt19937 random(1);
    for (int i = 0; i < std::ssize(values); ++i)
      values[i] =
          static_cast<std::int16_t>(9000 + 500 * density(model, i) + static_cast<double>(random() % 300));
  }

  std::string bytes() const { return bytes_of(std::span(&header, 1)) + bytes_of(values); }

  double correlation(const Positions& frame, double threshold) const {
    std::vector<std::array<double, 2>> pairs;
    for (int i = 0; i < std::ssize(values); ++i) {
      if (const double own = density(frame, i); own >= threshold) pairs.push_back({own, 1.0 * values[i]});
    }
    std::array<double, 2> mean{};
    for (const auto& pair : pairs) {
      for (int i = 0; i < 2; ++i) mean[i] += pair[i] / static_cast<double>(pairs.size());
    }
    const auto covariance = [&](int i, int j) {
      double sum = 0;
      for (const auto& pair : pairs) sum += (pair[i] - mean[i]) * (pair[j] - mean[j]);
      return sum;
    };
    return covariance(0, 1) / std::sqrt(covariance(0, 0) * covariance(1, 1));
  }

  MrcHeader header{.size = {size[2], size[0], size[1]},
                   .mode = 1,
                   .start = {start[2], start[0], start[1]},
                   .sampling = {40, 40, 40},
                   .cell_angstroms = {30, 50, 40},
                   .cell_degrees = {90, 90, 90},
                   .axes = {3, 1, 2}};
  std::vector<std::int16_t> values;
};

// The helices stick out of the map, and slide along x.
std::vector<Positions> sliding_helices(std::initializer_list<float> steps) {
  std::vector<Positions> frames;
  for (const float step : steps) {
    for (auto& [x, y, z] : frames.emplace_back(two_helices(4))) std::tie(x, y) = std::pair(x + step, y + 14);
  }
  return frames;
}

std::vector<double> correlations_of(const AppResult& result) {
  std::istringstream table(result.outputs.at("correlation.csv"));
  std::string line;
  std::getline(table, line);
  CHECK(line == "frame,correlation");
  std::vector<double> values;
  while (std::getline(table, line)) values.push_back(std::stod(line.substr(line.find(',') + 1)));
  return values;
}

TEST_CASE("each frame is correlated where it lies, on the map's own grid") {
  const std::vector<Positions> frames = sliding_helices({1, 0, 3, 90});
  NoisyMap map(frames[1]);
  Params params{{"structure", "a.gro"s},
                {"trajectory", std::vector{"a.xyz"s}},
                {"correlate", "a.map"s},
                {"sigma", NoisyMap::sigma}};
  double threshold = 0;
  SUBCASE("which begins at NXSTART") {}
  SUBCASE("which begins at ORIGIN") {
    map.header.start = {};
    map.header.origin = to_position(NoisyMap::point(0));
  }
  SUBCASE("above a threshold") { params["threshold"] = threshold = 0.1; }
  MemoryFiles files;
  files["a.gro"] = gro_of(alpha_carbons(frames[0]), 0);
  files["a.xyz"] = xyz_of(frames);
  files["a.map"] = map.bytes();
  const AppResult result = run("density", params, files, eager_pool(2, 2));
  const std::vector<double> values = correlations_of(result);
  REQUIRE(values.size() == 4);
  for (int frame = 0; frame < 3; ++frame)
    CHECK(std::abs(values[frame] - map.correlation(frames[frame], threshold)) < 1e-5);
  CHECK(std::isnan(values[3]));
  CHECK_MENTIONS(result.warnings.back(), "1 of the 4 frames");
  CHECK(result.figures.at("best_frame") == 1);
  CHECK(result.figures.at("mean_correlation") == doctest::Approx((values[0] + values[1] + values[2]) / 3));
}

TEST_CASE("frames without a correlation leave the others' curve alone") {
  const Positions inside{{3, 14, 5}};
  std::vector<Positions> frames(2002, inside);
  for (std::size_t i = 1; i < frames.size(); i += 2) frames[i][0][0] = 90;
  MemoryFiles files;
  files["a.xyz"] = xyz_of(frames);
  files["a.map"] = NoisyMap(inside).bytes();
  const AppResult result = run("density", {{"structure", "a.xyz"s}, {"correlate", "a.map"s}}, files);
  const std::string& svg = result.outputs.at("correlation.svg");
  CHECK(std::ranges::count(svg.substr(svg.find("<polyline")), ',') == 1001);

  const auto drawn = [](double middle) { return plot_png({.values = {1, middle, 1}}); };
  CHECK(drawn(NAN) != drawn(0));
  CHECK(drawn(NAN) != drawn(1));
}

TEST_CASE("a map that is too wide for one strip correlates fully with its own model") {
  const Positions model = gas(1, 300, 200)[0];
  MemoryFiles files;
  files["a.xyz"] = xyz_of({model});
  const Params density{{"structure", "a.xyz"s}, {"origin", "0,0,90"s}, {"size", "200,200,14"s}};
  files["a.map"] = run("density", density, files).outputs.at("density.mrc");
  const AppResult result = run("density", {{"structure", "a.xyz"s}, {"correlate", "a.map"s}}, files);
  CHECK(result.figures.at("best_correlation") > 1 - 1e-5);
}

TEST_CASE("a ligand is correlated at its site, whichever side of the cell a frame has it on") {
  MemoryFiles files;
  files["a.gro"] = gro_of(bound_ligand(0), 0);
  files["a.map"] = run("density", {{"structure", "a.gro"s}}, files).outputs.at("density.mrc");
  files["a.gro"] = gro_of(bound_ligand(-50), 50) + gro_of(bound_ligand(0), 50) + gro_of(bound_ligand(50), 50);
  const AppResult result = run("density", {{"structure", "a.gro"s}, {"correlate", "a.map"s}}, files);
  CHECK(result.figures.at("mean_correlation") > 1 - 1e-5);
  CHECK(warns(result, "gathered around the solute"));
}

TEST_CASE("a molecule that the cell splits is made whole where the map has it, and has no images") {
  const std::vector<Positions> frames = sliding_helices({-5, -4});
  const NoisyMap map(frames[0]);
  MemoryFiles files;
  files["a.gro"] = gro_of(alpha_carbons(frames[0]), 0);
  files["a.dcd"] = DcdWriter::write(wrapped(frames), {.cell = slanted_cell_numbers});
  files["a.map"] = map.bytes();
  Params params{{"structure", "a.gro"s},
                {"trajectory", std::vector{"a.dcd"s}},
                {"correlate", "a.map"s},
                {"sigma", NoisyMap::sigma}};
  const auto second = [&] { return correlations_of(run("density", params, files))[1]; };
  const Positions stored = wrapped(frames)[0];
  REQUIRE(std::ranges::count_if(stored, [](const Position& atom) { return atom[0] > 30; }) >
          std::ssize(stored) / 2);
  CHECK(std::abs(second() - map.correlation(frames[1], 0)) < 1e-5);
  params["fit"] = "all"s;
  CHECK(std::abs(second() - map.correlation(frames[0], 0)) < 1e-5);
}

// In a cube of 40 Å, a rod of α carbons lies along x, with an ion at its tip and a free one beside it.
std::string wrapped_rod(double step, double water_width = 0) {
  std::string text = "CRYST1   40.000   40.000   40.000  90.00  90.00  90.00 P 1           1\n";
  int count = 0;
  const auto add = [&](const char* name, const char* residue, Vector place, double charge) {
    ++count;
    text += fmt::format("ATOM  {0:5} {1:4} {2:3}  {0:4}    {3:8.3f}{4:8.3f}{5:8.3f} {6:7.4f} 1.5000\n", count,
                        name, residue, place[0] + step - (place[0] + step < 40 ? 0 : 40), place[1], place[2],
                        charge);
  };
  // Most of the rod's atoms are at one end, so the tip is more than half a cell from its middle.
  for (int i = 0; i < 8; ++i) add("CA", "ALA", {3, 12 + 2.0 * i, 20}, 0);
  for (int i = 1; i < 9; ++i) add("CA", "ALA", {3 + 3.5 * i, 26, 20}, 0);
  add("MG", "MG", {34, 26, 20}, 2);
  add("CL", "CL", {water_width > 0 ? 35.0 : 22.0, 8, 20}, -1);
  if (water_width > 0) {
    for (const double side : {-0.5, 0.5})
      add("OW", "SOL", {14 + side * water_width, 20 + side * water_width, 20}, 0);
  }
  return text;
}

TEST_CASE("molecules are gathered around a solute that is not fitted, and a bound one stays at its site") {
  MemoryFiles files;
  const auto potential = [&](const std::string& point) {
    const AppResult result = run("potential", at_point({{"structure", "a.pqr"s}}, point), files);
    return result.figures.at("maximum");
  };
  for (const int step : {0, 7, 19}) {
    files["a.pqr"] = wrapped_rod(step);
    CHECK(potential(fmt::format("{},24,20", 34 + step)) == doctest::Approx(2.0 / 2 - 1.0 / 20));
  }
  // A file that has the solute in the middle of its water is taken as it is.
  files["a.pqr"] = wrapped_rod(0, 38);
  CHECK(potential("35,26,20") == doctest::Approx(2.0 / 1 - 1.0 / 18));
  // A few bound waters do not make it so, and the free ion goes to x = -5.
  files["a.pqr"] = wrapped_rod(0, 8);
  CHECK(potential("35,26,20") == doctest::Approx(2.0 / 1 - 1 / std::hypot(40, 18)));
}

TEST_CASE("a map that cannot be correlated is refused, with the cause") {
  MemoryFiles files;
  const std::vector<Positions> frames = sliding_helices({0});
  files["a.xyz"] = xyz_of(frames);
  NoisyMap map(frames[0]);
  const auto refused = [&](Params params = {}) {
    files["a.map"] = map.bytes();
    params.insert({{"structure", "a.xyz"s}, {"correlate", "a.map"s}});
    return refusal("density", params, files);
  };
  CHECK_MENTIONS(refused({{"spacing", 2.0}}), "leave out --spacing");
  CHECK_MENTIONS(refused({{"size", "9"s}}), "leave out --size");
  map.header.origin = {200, 0, 0};
  CHECK_MENTIONS(refused(), "the atoms lie outside a.map");
  CHECK_MENTIONS(refused({{"origin", "0,0,0"s}}), "accepted");
  std::ranges::fill(map.values, 7);
  CHECK_MENTIONS(refused(), "a.map is flat");
  map.header.cell_angstroms = {};
  CHECK_MENTIONS(refused(), "give that as --spacing");
  map.header.cell_degrees[2] = 120;
  CHECK_MENTIONS(refused(), "rectangular");
  CHECK_MENTIONS(refusal("density", {{"structure", "a.xyz"s}, {"threshold", 1.0}}, files), "add --correlate");
}

}  // namespace
}  // namespace traygrid::md::fields
