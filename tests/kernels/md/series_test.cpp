// `contacts`, `dipole` and `sasa`, on every compute path.
#include <numbers>
#include <numeric>
#include <random>
#include <set>

#include "common/base/records.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/md/molecules.hpp"
#include "tests/kernels/md/oracle.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::md {
namespace {

using namespace std::string_literals;
using doctest::Approx;
using doctest::Contains;
using Numbers = std::vector<double>;

AppResult run(const char* app, const Params& params, const Files& files, const Pool& pool = {}) {
  static const auto device = open_device_under_test();
  return run_app(app, params, files, *device, pool);
}

Approx within(double value, double share) { return Approx(value).scale(0).epsilon(share); }

Numbers column(const std::string& table, std::size_t index) {
  RecordReader records(table, ',');
  records.next();
  Numbers numbers;
  while (const auto record = records.next()) numbers.push_back(std::stod(record->cells.at(index)));
  return numbers;
}

double total(const Numbers& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

// Water molecules lie on a grid, and wander and turn from frame to frame.
struct Water {
  static constexpr double charge = 0.417;

  Water(int along, int frame_count, double edge)
      : atoms(3 * along * along * along),
        cell(Cell::from_shape({edge, edge, edge}, {100, 90, 80}).value()),
        lattice(cell) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> any(-0.4, 0.4);
    const auto anywhere = [&] { return Vector{any(random), any(random), any(random)}; };
    const auto bond = [](const Vector& way) { return scaled(way, 0.96 / length(way)); };
    whole.resize(frame_count);
    for (Positions& frame : whole) {
      for (int i = 0; i < atoms / 3; ++i) {
        const std::array node{i % along, i / along % along, i / along / along};
        const Vector on_grid =
            lattice.place(scaled({1.0 * node[0], 1.0 * node[1], 1.0 * node[2]}, 1.0 / along));
        const Vector oxygen = plus(on_grid, scaled(anywhere(), 0.4));
        const Vector one = bond(anywhere());
        frame.insert(frame.end(), {to_position(oxygen), to_position(plus(oxygen, one)),
                                   to_position(plus(oxygen, bond(cross(one, anywhere()))))});
      }
    }
    split = whole;
    for (Positions& frame : split) {
      for (Position& position : frame) position = to_position(lattice.wrapped(to_vector(position)));
    }
    files["water.dcd"] =
        DcdWriter::write(split, {.cell = std::array<double, 6>{edge, 80, edge, 90, 100, edge}});
    for (int atom = 0; atom < atoms; ++atom) {
      const bool is_oxygen = atom % 3 == 0;
      files["water.pqr"] +=
          fmt::format("ATOM {} {} HOH {} 0.0 0.0 0.0 {} {}\n", atom + 1, is_oxygen ? "O" : "H", atom / 3 + 1,
                      is_oxygen ? -2 * charge : charge, is_oxygen ? 1.5 : 1.0);
    }
  }

  AppResult analyse(const char* app, Params params, const Pool& pool = {}) const {
    params.insert({{"trajectory", "water.dcd"s}, {"topology", "water.pqr"s}});
    return run(app, params, files, pool);
  }
  double distance(int frame, int one, int other) const {
    return oracle::distances(split[frame], cell, std::array{one}, std::array{other}, 1)[0];
  }

  int atoms;
  Cell cell;
  Lattice lattice;
  std::vector<Positions> whole;
  std::vector<Positions> split;
  MemoryFiles files;
};

using Pairs = std::vector<std::array<int, 3>>;  // Each is a frame and two atoms.

Pairs close_pairs(const Water& water, double cutoff, const std::function<bool(int, int)>& counts) {
  Pairs pairs;
  for (int frame = 0; frame < std::ssize(water.split); ++frame) {
    for (int one = 0; one < water.atoms; ++one) {
      for (int other = 0; other < water.atoms; ++other) {
        if (counts(one, other) && water.distance(frame, one, other) <= cutoff)
          pairs.push_back({frame, one, other});
      }
    }
  }
  return pairs;
}

void check_contacts(const AppResult& result, const Pairs& pairs, int frames) {
  std::string list = "frame,first,second\n";
  Numbers counts(frames);
  std::map<std::array<int, 2>, std::set<int>> meetings;
  for (const auto [frame, one, other] : pairs) {
    list += fmt::format("{},{},{}\n", frame, one, other);
    ++counts[frame];
    meetings[{one / 3, other / 3}].insert(frame);
  }
  REQUIRE(!pairs.empty());
  CHECK((result.outputs.at("pairs.csv") == list));
  CHECK((column(result.outputs.at("contacts.csv"), 1) == counts));
  const std::string& table = result.outputs.at("occupancy.csv");
  Numbers occupancies;
  occupancies.reserve(meetings.size());
  for (const auto& [residues, when] : meetings)
    occupancies.push_back(static_cast<double>(when.size()) / frames);
  CHECK((column(table, 4) == occupancies));
  CHECK(total(column(table, 5)) == within(total(counts) / frames, 1e-6));
}

TEST_CASE("contacts are those of all pairs in a slanted cell, however the frames are shared out") {
  const Water water(4, 4, 12.4);
  const auto unbonded = [](int one, int other) { return one < other && (one % 3 != 0 || other > one + 2); };
  const AppResult result = water.analyse("contacts", {{"pairs", true}});
  check_contacts(result, close_pairs(water, 4.5, unbonded), 4);
  const AppResult spread = water.analyse("contacts", {{"pairs", true}}, eager_pool(3, 3));
  CHECK(spread.packs[0] > 1);
  CHECK((spread.outputs == result.outputs));
}

TEST_CASE("a pair counts once, though the groups overlap and the cutoff is more than half the cell") {
  const Water water(3, 2, 9.3);
  const auto counts = [](int one, int other) {
    const bool is_in_both = one >= 30 && other < 50;
    return one < 50 && other >= 30 && one / 3 != other / 3 && (!is_in_both || one < other);
  };
  const Params params{{"select", "index < 50"s},
                      {"with", "index >= 30"s},
                      {"exclude", "residue"s},
                      {"cutoff", 6.0},
                      {"pairs", true}};
  check_contacts(water.analyse("contacts", params), close_pairs(water, 6, counts), 2);
}

TEST_CASE("a pair at the very cutoff is a contact, and a missing hydrogen is explained") {
  MemoryFiles files;
  files["three.xyz"] = "3\n\nAr 1000 0 0\nAr 1004.5 0 0\nAr 1000 4.500001 0\n";
  const AppResult result = run("contacts", {{"trajectory", "three.xyz"s}}, files);
  CHECK(result.outputs.at("contacts.csv") == "frame,contacts\n0,1\n");
  CHECK(warns(result, "names no hydrogen atoms"));
  CHECK_THROWS_WITH(run("contacts", {{"trajectory", "three.xyz"s}, {"find", "hydrogen-bonds"s}}, files),
                    Contains("names no hydrogen atoms"));
}

TEST_CASE("hydrogen bonds go by distance and angle, from either group to the other") {
  const Water water(4, 8, 12.4);
  const auto are_oxygens_of_both_groups = [](int one, int other) {
    return one % 3 == 0 && other % 3 == 0 && (one < 96) != (other < 96);
  };
  std::set<std::array<int, 4>> bonds;
  for (const auto [frame, donor, acceptor] : close_pairs(water, 3.2, are_oxygens_of_both_groups)) {
    for (const int hydrogen : {donor + 1, donor + 2}) {
      const double back = water.distance(frame, hydrogen, donor);
      const double on = water.distance(frame, hydrogen, acceptor);
      const double across = water.distance(frame, donor, acceptor);
      if (std::acos((back * back + on * on - across * across) / (2 * back * on)) >
          std::numbers::pi * 140 / 180)
        bonds.insert({frame, donor, hydrogen, acceptor});
    }
  }
  std::string list = "frame,donor,hydrogen,acceptor\n";
  for (const auto [frame, donor, hydrogen, acceptor] : bonds)
    list += fmt::format("{},{},{},{}\n", frame, donor, hydrogen, acceptor);
  const Params params{{"select", "name O and index < 96"s},
                      {"with", "index >= 96"s},
                      {"distance", 3.2},
                      {"angle", 140.0},
                      {"pairs", true}};
  const AppResult result = water.analyse("contacts", params);
  CHECK(bonds.size() > 10);
  CHECK(result.outputs.at("hydrogen_bond_atoms.csv") == list);
  CHECK(total(column(result.outputs.at("contacts.csv"), 2)) == bonds.size());
}

TEST_CASE("within one group, donors find every acceptor but themselves") {
  const Water water(4, 4, 12.4);
  const auto bonds = [&](Params params) {
    params["find"] = "hydrogen-bonds"s;
    return water.analyse("contacts", params).figures.at("mean_hydrogen_bonds");
  };
  double expected = 0;
  for (const auto [frame, donor, acceptor] : close_pairs(
           water, 3, [](int one, int other) { return one != other && one % 3 == 0 && other % 3 == 0; })) {
    for (const int hydrogen : {donor + 1, donor + 2}) {
      const double on = water.distance(frame, hydrogen, acceptor);
      expected += std::hypot(0.96, on) < water.distance(frame, donor, acceptor) ? 0.25 : 0;
    }
  }
  CHECK(expected > 10);
  CHECK(bonds({{"angle", 90.0}}) == expected);
}

TEST_CASE("the molecules of a large solvent share one row of the occupancy") {
  const AppResult result = Water(11, 1, 34.1).analyse("contacts", {{"cutoff", 7.0}});
  const std::string& table = result.outputs.at("occupancy.csv");
  CHECK(table.find("\n,HOH,,HOH,1,") != table.npos);
  CHECK((column(table, 5) == column(result.outputs.at("contacts.csv"), 1)));
  const double atoms = 3 * 1331;
  const double density = atoms / Cell::from_shape({34.1, 34.1, 34.1}, {100, 90, 80})->volume();
  CHECK(column(table, 5)[0] == within(atoms / 2 * (density * 4 / 3 * std::numbers::pi * 343 - 3), 0.05));
  CHECK(warns(result, "named HOH as one"));
}

TEST_CASE("the dipole moment is that of whole molecules") {
  const Water water(12, 3, 37.2);
  const AppResult result = water.analyse("dipole", {{"frames", "1:"s}}, eager_pool(2, 2));
  const std::string& table = result.outputs.at("dipole.csv");
  CHECK(table.starts_with("frame,x,y,z,debye\n1,"));
  for (const int frame : {1, 2}) {
    Vector moment{};
    for (int atom = 0; atom < water.atoms; ++atom)
      moment = oracle::plus(moment, 4.8032047 * Water::charge * (atom % 3 == 0 ? -2 : 1),
                            to_vector(water.whole[frame][atom]));
    const Vector found{column(table, 1)[frame - 1], column(table, 2)[frame - 1], column(table, 3)[frame - 1]};
    CHECK(length(minus(found, moment)) < 1e-5 * length(moment));
    CHECK(column(table, 4)[frame - 1] == within(length(moment), 1e-5));
  }
  CHECK(warns(result, "brought back"));
}

TEST_CASE("a charged selection's moment is taken about the point that is asked for") {
  MemoryFiles files;
  files["ion.pqr"] = "ATOM 1 O OH 1 9000.0 0.0 0.0 -1.3 1.5\nATOM 2 H OH 1 9001.0 0.0 0.0 0.3 1.0\n";
  const auto along_x = [&](const std::string& about) {
    return column(
               run("dipole", {{"trajectory", "ion.pqr"s}, {"about", about}}, files).outputs.at("dipole.csv"),
               1)[0] /
           4.8032047;
  };
  CHECK(along_x("centroid") == within(0.8, 1e-6));
  CHECK(along_x("mass") == within(0.3 + 1.008 / 17.007, 1e-6));
  CHECK(along_x("origin") == within(-8999.7, 1e-6));
  CHECK(warns(run("dipole", {{"trajectory", "ion.pqr"s}}, files), "charge of -1 e"));
  files["bare.xyz"] = "1\n\nC 0 0 0\n";
  CHECK_THROWS_WITH(run("dipole", {{"trajectory", "bare.xyz"s}}, files), Contains("no partial charges"));
}

// It tries points on circles of latitude that have equal areas between them.
double exposed_area(const Water& water, int atom, double probe) {
  constexpr int circles = 60;
  const auto radius_of = [&](int each) { return probe + (each % 3 == 0 ? 1.5 : 1.0); };
  const Positions& positions = water.split[0];
  std::vector<std::pair<Vector, double>> spheres;
  for (int other = 0; other < water.atoms; ++other) {
    for (int image = 0; image < 27; ++image) {
      const std::array steps{image % 3, image / 3 % 3, image / 9};
      const Vector gap = plus(minus(to_vector(positions[other]), to_vector(positions[atom])),
                              water.lattice.place({steps[0] - 1.0, steps[1] - 1.0, steps[2] - 1.0}));
      if (length(gap) > 0 && length(gap) < radius_of(atom) + radius_of(other))
        spheres.emplace_back(gap, radius_of(other));
    }
  }
  int exposed = 0;
  for (int circle = 0; circle < circles; ++circle) {
    const double z = (2.0 * circle + 1) / circles - 1;
    for (int step = 0; step < circles; ++step) {
      const double angle = 2 * std::numbers::pi * (step + 0.37 * circle) / circles;
      const Vector point =
          scaled({std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z},
                 radius_of(atom));
      exposed += std::ranges::none_of(
          spheres, [&](const auto& each) { return length(minus(point, each.first)) < each.second; });
    }
  }
  return 4 * std::numbers::pi * std::pow(radius_of(atom) / circles, 2) * exposed;
}

TEST_CASE("areas are those of a plain count, with burial by periodic images") {
  const Water water(3, 1, 14);
  const AppResult result = water.analyse("sasa", {{"probe", 1.1}});
  const Numbers found = column(result.outputs.at("residues.csv"), 2);
  Numbers expected(water.atoms / 3);
  for (int atom = 0; atom < water.atoms; ++atom) expected[atom / 3] += exposed_area(water, atom, 1.1);
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(std::abs(found[i] - expected[i]) < 1.5);
  CHECK(column(result.outputs.at("sasa.csv"), 1)[0] == within(total(expected), 0.004));
  CHECK(water.analyse("sasa", {{"probe", 1.1}, {"no-images", true}}).figures.at("mean_area") >
        1.1 * total(expected));
  const Params one{{"probe", 1.1}, {"select", "resid 2"s}, {"with", "all"s}};
  CHECK(water.analyse("sasa", one).figures.at("mean_area") == within(found[1], 1e-6));
}

TEST_CASE("areas do not depend on how the frames are shared out") {
  const Water water(6, 5, 27);
  const AppResult whole = water.analyse("sasa", {});
  const AppResult spread = water.analyse("sasa", {}, eager_pool(3, 3));
  CHECK(spread.packs[0] > 1);
  CHECK(spread.outputs.at("sasa.csv") == whole.outputs.at("sasa.csv"));
  CHECK(total(column(spread.outputs.at("residues.csv"), 2)) == within(whole.figures.at("mean_area"), 1e-6));
}

TEST_CASE("a lone atom has its whole sphere, by the radii and the atoms that FreeSASA takes") {
  MemoryFiles files;
  files["lone.pdb"] =
      "ATOM      1  CA  ALA A   1       0.000   0.000   0.000\n"
      "ATOM      2  HA  ALA A   1       1.090   0.000   0.000\n"
      "HETATM    3 ZN    ZN A   2      20.000   0.000   0.000\n";
  const auto area = [&](Params params) {
    params["trajectory"] = "lone.pdb"s;
    return run("sasa", params, files).figures.at("mean_area") / (4 * std::numbers::pi);
  };
  CHECK(area({}) == within(3.28 * 3.28, 1e-6));
  CHECK(area({{"select", "all"s}}) == within(3.28 * 3.28 + 2.79 * 2.79, 1e-6));
  CHECK(area({{"select", "name CA"s}, {"radii", "element"s}}) == within(3.1 * 3.1, 1e-6));
  CHECK(area({{"select", "name CA"s}, {"radius", 2.0}, {"probe", 0.0}}) == within(4, 1e-6));
  CHECK_THROWS_WITH(area({{"select", "name HA"s}}), Contains("--radii element"));
  CHECK_THROWS_WITH(area({{"radii", "file"s}}), Contains("gives no radii"));
}

struct Record {
  std::string name;
  std::string residue_name;
  int resid;
  Vector place;
  char chain = ' ';
  std::string segment{};
  const char* kind = "ATOM";
};
using Records = std::vector<Record>;

// Without an `edge` there is no cell.
std::string pdb_of(const Records& records, double edge = 0) {
  std::string text =
      edge > 0 ? fmt::format("CRYST1{0:9.3f}{0:9.3f}{0:9.3f}  90.00  90.00  90.00 P 1\n", edge) : "";
  for (const auto& [name, residue_name, resid, place, chain, segment, kind] : records) {
    text += fmt::format("{:6}    1  {:3} {:4}{}{:4}    {:8.3f}{:8.3f}{:8.3f}  1.00  0.00      {:4}\n", kind,
                        name, residue_name, chain, resid, place[0], place[1], place[2], segment);
  }
  return text + "END\n";
}

Records alanine(const Vector& at, char chain = ' ', const std::string& segment = "") {
  return {{"N", "ALA", 1, plus(at, {-1.4, 0, 0}), chain, segment},
          {"CA", "ALA", 1, at, chain, segment},
          {"C", "ALA", 1, plus(at, {0.6, 1.4, 0}), chain, segment},
          {"O", "ALA", 1, plus(at, {1.8, 1.5, 0}), chain, segment}};
}

Records joined(std::initializer_list<Records> parts) {
  Records all;
  for (const Records& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

AppResult run_on(const char* app, const std::string& pdb, Params params = {}) {
  MemoryFiles files;
  files["atoms.pdb"] = pdb;
  params["trajectory"] = "atoms.pdb"s;
  return run(app, params, files);
}

TEST_CASE("a cell that the frames were turned against is ignored, also with virtual sites and for bonds") {
  Records atoms = alanine({15, 15, 15});
  for (int i = 0; i < 16; ++i) {
    const int pair = i / 2;
    const Vector oxygen{i % 2 == 0 ? 1 : 31.1, 3.5 * pair, 1};
    const double way = i % 2 == 0 ? 1 : -1;
    atoms = joined({atoms,
                    {{"OW", "SOL", i + 2, oxygen},
                     {"HW1", "SOL", i + 2, plus(oxygen, {0.3 * way, 0, 0.9})},
                     {"HW2", "SOL", i + 2, plus(oxygen, {0.3 * way, 0, -0.9})},
                     {"MW", "SOL", i + 2, plus(oxygen, {0.15 * way, 0, 0})}}});
  }
  // Through the cell, this hydrogen would be bonded to the first nitrogen, and point it at the second.
  atoms = joined(
      {atoms,
       {{"N", "ONE", 20, {0, 9, 20}}, {"N", "ONE", 20, {0, 11.5, 20}}, {"H", "TWO", 21, {30, 10, 20}}}});
  const Params params{{"pairs", true}, {"angle", 1.0}};
  const AppResult turned = run_on("contacts", pdb_of(atoms, 30), params);
  CHECK(warns(turned, "overlap with their periodic images"));
  CHECK((turned.outputs == run_on("contacts", pdb_of(atoms), params).outputs));
}

TEST_CASE("a structure that touches its image loses its cell if it is alone, dry and whole") {
  const auto area = [](const AppResult& result) { return result.figures.at("mean_area"); };
  const double alone = area(run_on("sasa", pdb_of(alanine({4, 4, 4}))));
  const std::string tight = pdb_of(alanine({4, 4, 4}), 8);
  CHECK(area(run_on("sasa", tight)) == within(alone, 1e-6));
  CHECK(warns(run_on("contacts", tight), "the cell was ignored"));
  CHECK(area(run_on("sasa", tight, {{"cell", "8"s}})) < alone);
  const AppResult of_run = run_on("sasa", tight + tight);
  CHECK(area(of_run) < alone);
  CHECK(warns(of_run, "--no-images"));

  Records split = alanine({0.5, 4, 4});
  split[0].place[0] += 30;
  const AppResult of_split = run_on("sasa", pdb_of(split, 30));
  CHECK(area(of_split) == within(alone, 1e-3));
  CHECK(of_split.warnings.empty());
}

TEST_CASE("the solute is measured though it alone has HETATM records, and a copy of an atom adds no area") {
  const Record carbon{.name = "C1", .residue_name = "LIG", .resid = 1, .kind = "HETATM"};
  const Record copy{.name = "C1", .residue_name = "LIG", .resid = 2, .kind = "HETATM"};
  const AppResult result =
      run_on("sasa", pdb_of({carbon, copy, {"O", "WAT", 3, {4, 0, 0}}, {"NA", "NA", 4, {20, 0, 0}}}));
  CHECK(result.outputs.at("residues.csv") == "resid,resname,area\n1,LIG,120.7628\n2,LIG,0\n");
}

TEST_CASE("no two rows of residues look alike") {
  const auto table = [](const Records& atoms) {
    return run_on("sasa", pdb_of(atoms)).outputs.at("residues.csv");
  };
  const std::string by_segment = table(joined(
      {alanine({0, 0, 0}, 'P', "PROA"), alanine({20, 0, 0}, 'P', "PROB"), alanine({40, 0, 0}, 'L', "HETA")}));
  CHECK(by_segment.find(",PROB,\n") != by_segment.npos);
  const Records dimer = joined({alanine({0, 0, 0}), {{"CA", "GLY", 2, {0, 4, 0}}}, alanine({0, 0, 4})});
  CHECK(table(dimer).starts_with("resid,resname,area,residue\n"));
  CHECK((column(table(dimer), 3) == Numbers{0, 1, 2}));
  CHECK(run_on("contacts", pdb_of(dimer)).outputs.at("occupancy.csv").find(",residue1,residue2\n") !=
        std::string::npos);

  MemoryFiles files;
  files["odd.cif"] = "data_odd\nloop_\n";
  for (const char* tag : {"label_atom_id", "label_comp_id", "auth_seq_id", "pdbx_PDB_ins_code", "Cartn_x",
                          "Cartn_y", "Cartn_z"})
    files["odd.cif"] += fmt::format("_atom_site.{}\n", tag);
  files["odd.cif"] += "CA ALA 1 , 0 0 0\n";
  CHECK(run("sasa", {{"trajectory", "odd.cif"s}}, files).outputs.at("residues.csv").ends_with(",,\",\"\n"));
}

TEST_CASE("bonds that cannot be guessed earn a warning, and long ones still join a molecule") {
  MemoryFiles files;
  files["types.xyz"] = "2\n\nQ1 0 0 0\nQ2 1.5 0 0\n";
  files["silicon.xyz"] = "3\n\nSi 0 0 0\nSi 2.35 0 0\nAr 0 4.2 0\n";
  CHECK(warns(run("contacts", {{"trajectory", "types.xyz"s}}, files), "cannot be guessed for 2"));
  for (const std::string& exclude : {"bonded"s, "molecule"s}) {
    const AppResult result = run("contacts", {{"trajectory", "silicon.xyz"s}, {"exclude", exclude}}, files);
    CHECK(result.figures.at("mean_contacts") == 1);
    CHECK(!warns(result, "cannot be guessed"));
  }
}

TEST_CASE("a bound ion stays with its molecule, and a free one earns a warning") {
  MemoryFiles files;
  files["zinc.pqr"] =
      "ATOM 1 C LIG 1 0.0 0.0 0.0 0.5 1.5\nATOM 2 O LIG 1 0.0 0.0 0.0 -0.5 1.5\nATOM 3 ZN ZN 2 0.0 0.0 0.0 "
      "2.0 1.5\n";
  const auto moments = [&](double gap) {
    std::string frames;
    for (const double x : {26.0, 27.0})
      frames += fmt::format("3\n\nC {} 9 9\nO {} 9 9\nZn {} 9 9\n", x, x + 1.2, std::fmod(x + 1.2 + gap, 30));
    files["zinc.xyz"] = frames;
    return run("dipole", {{"trajectory", "zinc.xyz"s}, {"topology", "zinc.pqr"s}, {"cell", "30"s}}, files);
  };
  const AppResult bound = moments(2.1);
  const Numbers debyes = column(bound.outputs.at("dipole.csv"), 4);
  CHECK(debyes[1] == within(debyes[0], 1e-5));
  CHECK(!warns(bound, "stay together"));
  CHECK(warns(moments(12), "stay together"));
}

TEST_CASE("a long run is cut into packs of a few thousand frames") {
  MemoryFiles files;
  files["long.dcd"] = DcdWriter::write(std::vector<Positions>(8001, Positions{{0, 0, 0}, {3, 0, 0}}), {});
  files["two.pdb"] = pdb_of({{"C", "ONE", 1, {}}, {"C", "TWO", 2, {}}});
  const Params params{{"trajectory", "long.dcd"s}, {"topology", "two.pdb"s}};
  const AppResult contacts = run("contacts", params, files);
  CHECK(contacts.packs[0] == 3);
  CHECK(contacts.outputs.at("occupancy.csv").ends_with("1,ONE,2,TWO,1,1\n"));
  Params of_ligands = params;
  of_ligands.insert({{"probe", "xenon"s}, {"padding", 1.0}, {"subsamples", 1.0}});
  CHECK(run("ligands", of_ligands, files).packs[0] >= 3);
}

}  // namespace
}  // namespace traygrid::md
