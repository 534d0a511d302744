// `ligands` against its formula in double precision.
#include <numbers>

#include "kernels/formats/molecules/wells.hpp"
#include "tests/kernels/md/fields/results.hpp"
#include "tests/kernels/md/molecules.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double thermal_energy = 0.0019872041 * 300;
constexpr Well xenon{0.494, 2.24};
constexpr Well carbon{0.07, 1.9924};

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

}  // namespace
}  // namespace traygrid::md::fields
