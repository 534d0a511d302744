// `rdf` and `rmsf`, on every compute path.
#include <numeric>
#include <random>

#include "common/base/records.hpp"
#include "kernels/apps/md/rdf/counter.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/kernels/bare_pack.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/md/molecules.hpp"
#include "tests/kernels/md/oracle.hpp"
#include "tests/kernels/reference_data.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::md {
namespace {

using namespace std::string_literals;
using doctest::Approx;
using doctest::Contains;
using Numbers = std::vector<double>;

AppResult run(const char* app, const Params& params, const Files& files) {
  return run_app(app, params, files, *open_device_under_test());
}

Approx within(double value, double share = 1e-4) { return Approx(value).scale(0).epsilon(share); }

Numbers column(const std::string& table, std::size_t index) {
  RecordReader records(table, ',');
  records.next();
  Numbers numbers;
  while (const auto record = records.next()) numbers.push_back(std::stod(record->cells.at(index)));
  return numbers;
}

double worst_difference(const Numbers& found, const Numbers& expected) {
  REQUIRE(found.size() == expected.size());
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] != expected[i]) worst = std::max(std::abs(found[i] / expected[i] - 1), worst);
  }
  return worst;
}

Positions scattered(int atoms, float extent, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> anywhere(-extent, extent);
  Positions positions(atoms);
  for (Position& position : positions) position = {anywhere(random), anywhere(random), anywhere(random)};
  return positions;
}

std::vector<int> atoms_from(int first, int end) {
  std::vector<int> atoms(end - first);
  std::iota(atoms.begin(), atoms.end(), first);
  return atoms;
}

Cell cell_of(const Vector& lengths, const Vector& angles = {90, 90, 90}) {
  return Cell::from_shape(lengths, angles).value();
}

struct Pairing {
  const char* name;
  Cell cell;
  Groups groups;
  Bins bins;
  int images;  // That the oracle must try, either way.
};

Counts count_on(Device& device, const Positions& positions, const Pairing& pairing) {
  BarePack bare(app_under_test("rdf"), device);
  const auto counter = make_pair_counter(bare.pack, pairing.bins.count);
  counter->add(std::array{
      SortedFrame(positions, pairing.cell, pairing.groups, pairing.bins, counter->cluster_size())});
  return counter->take_counts();
}

// A pair may be on either side of an edge that it is within rounding of.
void check_counts(const Counts& counts, const Positions& positions, const Pairing& pairing) {
  const auto& [first, second, owners] = pairing.groups;
  Numbers distances =
      oracle::distances(positions, pairing.cell, first, second.empty() ? first : second, pairing.images);
  std::erase_if(distances, [&](double distance) { return distance > 2 * pairing.bins.max_distance; });
  std::ranges::sort(distances);
  const auto closer_than = [&](double distance) {
    return std::ranges::lower_bound(distances, distance) - distances.begin();
  };
  std::int64_t total = 0;
  int wrong_edges = 0;
  for (int bin = 0; bin < pairing.bins.count; ++bin) {
    const double edge = pairing.bins.max_distance * (bin + 1) / pairing.bins.count;
    total += static_cast<std::int64_t>(counts[bin]);
    if (total < closer_than(edge * (1 - 1e-6)) || total > closer_than(edge * (1 + 1e-6))) ++wrong_edges;
  }
  CHECK(total > 2 * std::ssize(first));
  CHECK(wrong_edges == 0);
}

TEST_CASE("pairs are counted as the oracle counts them, and alike on every path") {
  const Positions positions = scattered(2500, 200, 1);
  const Groups many{atoms_from(0, 2500)};
  const Groups few{atoms_from(0, 150)};
  const std::vector<Pairing> pairings{
      {"cell lists", cell_of({40, 50, 60}), many, {4, 40}, 0},
      {"cell lists in a slanted cell", cell_of({50, 60, 55}, {70, 109, 62}), many, {5, 300}, 0},
      {"cell lists in a slab", cell_of({9, 200, 150}), many, {12, 50}, 0},
      {"two groups that overlap",
       cell_of({40, 50, 60}, {80, 90, 100}),
       {atoms_from(0, 2000), atoms_from(1900, 2500)},
       {7, 9},
       0},
      {"all pairs in one bin", cell_of({10, 10, 10}), {atoms_from(0, 1300)}, {100, 1}, 0},
      {"more bins than local memory holds", cell_of({20, 20, 20}), few, {10, 15'000}, 0},
      {"past half an octahedron", cell_of({30, 30, 30}, {70.53, 109.47, 70.53}), few, {25, 100}, 2},
      {"past half a dodecahedron", cell_of({30, 30, 30}, {60, 60, 90}), few, {25, 100}, 2},
      {"a cell that is far from reduced", cell_of({20, 45, 33}, {50, 65, 25}), few, {20, 64}, 4}};
  const auto device = open_device_under_test();
  const auto serial = open_device(Backend::serial, 0, 1);
  for (const Pairing& pairing : pairings) {
    INFO(std::string(pairing.name));
    const Counts counts = count_on(*device, positions, pairing);
    check_counts(counts, positions, pairing);
    if (vector_instructions().starts_with("AVX")) CHECK(counts == count_on(*serial, positions, pairing));
  }
}

TEST_CASE("cell lists rule out most pairs of a large frame") {
  const SortedFrame frame(scattered(20'000, 50, 2), cell_of({100, 100, 100}), {atoms_from(0, 20'000)},
                          {8, 10}, 16);
  double tried = 0;
  for (int cluster = 0; cluster < frame.clusters(); ++cluster) {
    frame.for_each_tile(cluster, [&](const Tile& tile) {
      tried += (tile.cluster_end - tile.cluster_begin) * (tile.run_end - tile.run_begin);
    });
  }
  CHECK(tried < 0.02 * 20'000 * 20'000);
}

MemoryFiles files_with(const std::vector<Positions>& frames, const DcdStyle& style = {}) {
  MemoryFiles files;
  files["a.dcd"] = DcdWriter::write(frames, style);
  return files;
}

TEST_CASE("g is 1 in an ideal gas, whether the groups are the same, overlap or are apart") {
  std::vector<Positions> frames(600);
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i] = scattered(30, 1000, i);
  const MemoryFiles files = files_with(frames, {.cell = {{20, 0.3, 20, 0, -0.2, 20}}});
  for (const auto& with : {"index 0-19"s, "index 10-29"s, "index 20-29"s}) {
    const AppResult result = run(
        "rdf", {{"trajectory", "a.dcd"s}, {"select", "index 0-19"s}, {"with", with}, {"bins", 2.0}}, files);
    CHECK(worst_difference(column(result.outputs.at("rdf.csv"), 1), {1, 1}) < 0.025);
    CHECK(result.figures.at("max") == within(10));
    CHECK(result.warnings.empty());
    CHECK(result.outputs.at("preview.png").substr(1, 3) == "PNG");
  }
}

TEST_CASE("a crystal's shells hold its coordination numbers") {
  Positions lattice;
  for (int site = 0; site < 512; ++site)
    lattice.push_back(
        {static_cast<float>(site & 7), static_cast<float>(site >> 3 & 7), static_cast<float>(site >> 6)});
  const AppResult result =
      run("rdf", {{"trajectory", "a.dcd"s}, {"cell", "8"s}, {"max", 1.92}, {"bins", 6.0}},
          files_with({3, lattice}));
  constexpr double atoms = 3 * 512;
  CHECK(result.outputs.at("rdf.csv").starts_with("r,g,pairs\n0.16,0,0\n"));
  CHECK(column(result.outputs.at("rdf.csv"), 2) == Numbers{0, 0, 0, 6 * atoms, 12 * atoms, 8 * atoms});
}

TEST_CASE("rdf refuses what it cannot count, and says where no pair can be") {
  const MemoryFiles files = files_with({scattered(10, 5, 1)});
  const auto rdf = [&](Params params) {
    params["trajectory"] = "a.dcd"s;
    return run("rdf", params, files);
  };
  CHECK_THROWS_WITH(rdf({}), Contains("a.dcd gives no periodic cell in frame 0"));
  CHECK_THROWS_WITH(rdf({{"cell", "10,10,10,10,10,90"s}}), Contains("enclose a volume"));
  CHECK_THROWS_WITH(rdf({{"cell", "10"s}, {"bins", 0.0}}), Contains("--bins must be from 1"));
  CHECK_THROWS_WITH(rdf({{"cell", "10"s}, {"select", "index 3"s}}), Contains("makes no pair"));
  const AppResult far = rdf({{"cell", "10,12,14"s}, {"max", 20.0}});
  CHECK(far.figures.at("pairs") == 90);
  CHECK(far.warnings.at(0).starts_with("past 5 Å, which is half the cell"));
  CHECK(far.outputs.at("rdf.csv").ends_with(",nan,0\n"));
}

TEST_CASE("g stays 1 past half the cell") {
  const MemoryFiles files = files_with({scattered(1500, 500, 1)}, {.cell = {{20, 0.3, 20, 0, -0.2, 20}}});
  Params params{{"trajectory", "a.dcd"s}, {"max", 14.0}, {"bins", 7.0}};
  CHECK(worst_difference(column(run("rdf", params, files).outputs.at("rdf.csv"), 1), Numbers(7, 1)) < 0.03);
  params["whole-shells"] = true;
  CHECK(column(run("rdf", params, files).outputs.at("rdf.csv"), 1).back() < 0.3);
}

TEST_CASE("pairs within a residue or a molecule can be left out") {
  MemoryFiles files;
  files["a.gro"] = gro_of(waters(scattered(300, 400, 5)), 30);
  for (const auto& with : {"name HW*"s, "name OW"s, "all"s}) {
    for (const auto& select : {"name OW"s, "all"s}) {
      const Params params{{"trajectory", "a.gro"s},
                          {"select", select},
                          {"with", with},
                          {"bins", 5.0},
                          {"exclude", "residue"s}};
      const AppResult result = run("rdf", params, files);
      CHECK(worst_difference(column(result.outputs.at("rdf.csv"), 1), Numbers(5, 1)) < 0.12);
    }
  }
  files["two.gro"] = gro_of(waters({{1, 1, 1}, {5, 1, 1}}), 30);
  CHECK(run("rdf", {{"trajectory", "two.gro"s}}, files).figures.at("pairs") == 30);
  CHECK(run("rdf", {{"trajectory", "two.gro"s}, {"exclude", "molecule"s}}, files).figures.at("pairs") == 18);
  CHECK_THROWS_WITH(
      run("rdf", {{"trajectory", "two.gro"s}, {"select", "resid 1"s}, {"exclude", "residue"s}}, files),
      Contains("leaves no pair"));
}

TEST_CASE("no pair crosses a face at which the cell does not repeat") {
  const auto pairs = [](const char* repeats) {
    MemoryFiles files;
    files["a.xyz"] = fmt::format(
        "3\nLattice=\"10 0 0 0 10 0 0 0 10\" pbc=\"{}\"\nAr 0.5 5 0.5\nAr 9.5 5 0.5\nAr 0.5 5 9.5\n",
        repeats);
    return run("rdf", {{"trajectory", "a.xyz"s}}, files).figures.at("pairs");
  };
  CHECK(pairs("T T T") == 6);
  CHECK(pairs("T T F") == 2);
  CHECK(pairs("F F F") == 0);
}

TEST_CASE("two runs of a pack agree unless more than rounding sets them apart") {
  const auto agree = [](const char* app, const auto& one, const auto& other) {
    return replicas_agree(app, app == "rdf"s ? "md.Count-0-1-0" : "md.Fit-0-1-0.f32", bytes_of(one),
                          bytes_of(other));
  };
  CHECK(agree("rdf", Counts{0, 5000, 9000}, Counts{0, 5002, 8998}));
  CHECK_FALSE(agree("rdf", Counts{0, 5000, 9000}, Counts{0, 5020, 8980}));
  CHECK_FALSE(agree("rdf", Counts{0, 5000, 9000}, Counts{0, 5000}));
  CHECK(agree("rmsf", std::array{10.0F, 0.5F}, std::array{10.00001F, 0.50001F}));
  CHECK_FALSE(agree("rmsf", std::array{10.0F, 0.5F}, std::array{10.0F, 0.505F}));
}

// A shape that trembles by up to `tremor`, and tumbles far from the origin.
std::vector<Positions> tumbling(const Positions& shape, int count, float tremor) {
  std::vector<Positions> frames(count, shape);
  for (int i = 0; i < count; ++i) {
    const Positions noise = scattered(static_cast<int>(shape.size()), tremor, 100 + i);
    const Positions picks = scattered(3, 300, 10'000 + i);
    const Vector u = to_vector(picks[0]);
    const Vector v = cross(u, to_vector(picks[1]));
    oracle::Matrix rotation{u, v, cross(u, v)};
    for (Vector& row : rotation) row = oracle::plus({}, 1 / std::sqrt(dot(row, row)), row);
    for (std::size_t atom = 0; atom < shape.size(); ++atom) {
      const Vector trembled = oracle::plus(to_vector(shape[atom]), 1, to_vector(noise[atom]));
      std::ranges::copy(oracle::plus(oracle::times(rotation, trembled), 1, to_vector(picks[2])),
                        frames[i][atom].begin());
    }
  }
  return frames;
}

TEST_CASE("fluctuations and radii are the oracle's, over several batches and chunks") {
  const std::vector<Positions> frames = tumbling(scattered(1100, 40, 3), 300, 0.2F);
  MemoryFiles files = files_with(frames);
  Numbers masses;
  files["a.xyz"] = "1100\n\n";
  for (int atom = 0; atom < 1100; ++atom) {
    files["a.xyz"] += atom < 200 ? "S 0 0 0\n" : "H 0 0 0\n";
    masses.push_back(atom < 200 ? 32.06 : 1.008);
  }
  Numbers radii(frames.size());
  std::ranges::transform(frames, radii.begin(),
                         [&](const Positions& frame) { return oracle::radius_of_gyration(frame, masses); });

  const Numbers expected = oracle::rmsf(frames);
  for (const std::size_t buffer_bytes : {1 << 30, 1 << 17}) {
    const auto device = open_device_under_test();
    if (Gpu* gpu = device->gpu()) gpu->restrict_to({SIZE_MAX, buffer_bytes, 1024});
    const AppResult result =
        run_app("rmsf", {{"trajectory", "a.dcd"s}, {"topology", "a.xyz"s}}, files, *device);
    CHECK(worst_difference(column(result.outputs.at("rmsf.csv"), 4), expected) < 5e-5);
    CHECK(worst_difference(column(result.outputs.at("gyration.csv"), 1), radii) < 2e-6);
    CHECK(result.warnings.empty());
  }
}

TEST_CASE("a rigid body does not fluctuate, even if it is flat, a line or a point; its mirror image does") {
  const auto largest = [](const std::vector<Positions>& frames) {
    return run("rmsf", {{"trajectory", "a.dcd"s}}, files_with(frames)).figures.at("max_rmsf");
  };
  const Positions solid{{0, 0, 0}, {3, 0, 0}, {0, 4, 0}, {0, 0, 5}};
  for (int atoms = 1; atoms <= 4; ++atoms)
    CHECK(largest(tumbling({solid.begin(), solid.begin() + atoms}, 20, 0)) < 1e-4);
  CHECK(largest({solid, {{0, 0, 0}, {-3, 0, 0}, {0, 4, 0}, {0, 0, 5}}}) > 1);
}

TEST_CASE("a job of several packs gives what one pack does") {
  const MemoryFiles files = files_with(tumbling(scattered(50'000, 40, 4), 3, 1));
  MemoryFiles long_run;
  const std::string three = read_whole(*files.open("a.dcd"));
  const std::size_t header = three.size() - std::size_t{3} * 3 * (8 + 4 * 50'000);
  long_run["a.dcd"] = three;
  for (int repeat = 1; repeat < 60; ++repeat) long_run["a.dcd"].append(three, header);

  const Params some{{"trajectory", "a.dcd"s}, {"select", "index < 300"s}};
  const AppResult spread = run("rmsf", some, long_run);
  CHECK(spread.packs.at(0) > 1);
  CHECK(worst_difference(column(spread.outputs.at("rmsf.csv"), 4),
                         column(run("rmsf", some, files).outputs.at("rmsf.csv"), 4)) < 5e-5);
  CHECK(column(spread.outputs.at("gyration.csv"), 0).back() == 179);

  Params in_cell = some;
  in_cell["cell"] = "80"s;
  const AppResult counted = run("rdf", in_cell, long_run);
  CHECK(counted.packs.at(0) > 1);
  CHECK(counted.figures.at("pairs") == 60 * run("rdf", in_cell, files).figures.at("pairs"));
}

AppResult rmsf_in_cell(const std::vector<Positions>& frames, const std::string& topology,
                       Params params = {}) {
  MemoryFiles files = files_with(frames, {.cell = slanted_cell_numbers});
  files["a.gro"] = topology;
  params["trajectory"] = "a.dcd"s;
  if (!topology.empty()) params["topology"] = "a.gro"s;
  return run("rmsf", params, files);
}

void check_same_motion(const AppResult& found, const AppResult& expected) {
  CHECK(worst_difference(column(found.outputs.at("rmsf.csv"), 4),
                         column(expected.outputs.at("rmsf.csv"), 4)) < 1e-3);
  CHECK(found.figures.at("mean_rg") == within(expected.figures.at("mean_rg")));
}

TEST_CASE("a complex that the cell's faces split moves as the whole one does") {
  for (const float gap : {6.0F, 12.0F}) {
    const std::vector<Positions> whole = tumbling(two_helices(gap), 40, 0.3F);
    const std::string topology = gro_of(alpha_carbons(two_helices(gap)), 60);
    const AppResult expected = rmsf_in_cell(whole, topology, {{"no-unwrap", true}});
    CHECK(rmsf_in_cell(whole, topology).outputs == expected.outputs);
    CHECK(rmsf_in_cell(whole, topology).warnings.empty());
    const AppResult mended = rmsf_in_cell(wrapped(whole), topology);
    check_same_motion(mended, expected);
    CHECK(mended.warnings.size() == 1);
    CHECK(rmsf_in_cell(wrapped(whole), topology, {{"no-unwrap", true}}).figures.at("mean_rmsf") > 5);
    const Params sparse{{"select", "resid 1 9 22 30"s}};
    check_same_motion(rmsf_in_cell(wrapped(whole), topology, sparse), rmsf_in_cell(whole, topology, sparse));
    if (gap < 8) check_same_motion(rmsf_in_cell(wrapped(whole), ""), expected);
  }
}

TEST_CASE("without a fit, a molecule or a crystal that drifts through the faces is followed") {
  Positions crystal;
  for (int site = 0; site < 64; ++site) {
    const std::array digits{site % 4, site / 4 % 4, site / 16};
    crystal.push_back(
        to_position(Lattice(slanted_cell).place({digits[0] / 4.0, digits[1] / 4.0, digits[2] / 4.0})));
  }
  for (const Positions& shape : {two_helices(6), crystal}) {
    std::vector<Positions> frames(100, shape);
    for (int frame = 0; frame < 100; ++frame) {
      for (Position& position : frames[frame]) position[0] += 1.3F * static_cast<float>(frame);
    }
    const Params still{{"no-fit", true}};
    CHECK(rmsf_in_cell(wrapped(frames), "", still).figures.at("mean_rmsf") ==
          within(rmsf_in_cell(frames, "", still).figures.at("mean_rmsf")));
    CHECK(rmsf_in_cell(frames, "", still).figures.at("max_rmsf") == within(1.3 * std::sqrt(9999 / 12.0)));
  }
}

TEST_CASE("rmsf.csv tells chains and insertion codes apart") {
  MemoryFiles files;
  files["a.pdb"] = pdb_sample;
  CHECK(run("rmsf", {{"trajectory", "a.pdb"s}, {"select", "resid 12A"s}}, files).outputs.at("rmsf.csv") ==
        "index,resid,resname,name,rmsf,chain,insertion\n4,12,DA,C5',0,C,A\n");
}

std::string real(const std::string& name) { return reference_folder + "md/" + name; }

Numbers real_column(const std::string& name, std::size_t index) {
  return column(read_whole(*open_local_file(real(name))), index);
}

TEST_CASE("water has the radial distribution that MDAnalysis finds" * needs_reference_data()) {
  // One pair is 7.0000008 Å apart, which MDAnalysis rounds to less than 7.
  Numbers expected = real_column("water_rdf_OO.csv", 2);
  expected.at(69) -= 2;
  expected.at(70) += 2;
  const Params oxygens{{"select", "name O"s}, {"max", 7.5}, {"bins", 75.0}};
  for (Params params : {Params{{"trajectory", real("water.dcd")}, {"topology", real("water.xyz")}},
                        Params{{"trajectory", real("water.xyz")}, {"cell", "15"s}}}) {
    params.insert(oxygens.begin(), oxygens.end());
    const AppResult result = run("rdf", params, LocalFiles());
    CHECK(result.figures.at("peak_g") == within(3.112524, 1e-6));
    CHECK(result.figures.at("peak_r") == within(2.75));
    CHECK(result.figures.at("pairs") == within(504'152));
    CHECK(worst_difference(column(result.outputs.at("rdf.csv"), 2), expected) == 0);
    CHECK(result.warnings.empty());
  }
}

TEST_CASE("CHARMM's slanted cell keeps its orientation, so no two waters overlap" * needs_reference_data()) {
  std::string oxygens = "index";
  for (int atom = 0; atom < 375; atom += 3) oxygens += fmt::format(" {}", atom);
  const Params params{
      {"trajectory", real("tip125_tric_C36.dcd")}, {"select", oxygens}, {"max", 3.0}, {"bins", 3.0}};
  const Numbers pairs = column(run("rdf", params, LocalFiles()).outputs.at("rdf.csv"), 2);
  CHECK(pairs.at(0) + pairs.at(1) == 0);
  CHECK(pairs.at(2) > 2 * 125 * 10);
}

TEST_CASE("real molecules fluctuate as MDAnalysis finds" * needs_reference_data()) {
  const auto rmsf = [](const char* trajectory, const char* topology, Params params = {}) {
    params.insert({{"trajectory", real(trajectory)}, {"topology", real(topology)}});
    return run("rmsf", params, LocalFiles()).outputs;
  };
  const auto kinase = [&](const Params& params) {
    return rmsf("adk_dims_every5.dcd", "adk_closed.pdb", params);
  };
  const auto dipeptide = [&](const Params& params) { return rmsf("frame0.xtc", "native.pdb", params); };
  const auto misfit = [](const auto& outputs, const char* table, std::size_t index) {
    return worst_difference(column(outputs.at("rmsf.csv"), 4), real_column(table, index));
  };
  CHECK(misfit(kinase({{"select", "name CA"s}}), "adk_rmsf_CA.csv", 2) < 1e-4);
  CHECK(misfit(kinase({{"select", "name CA"s}, {"no-fit", true}}), "adk_rmsf_CA.csv", 1) < 1e-4);
  CHECK(misfit(dipeptide({}), "frame0_rmsf.csv", 2) < 1e-4);
  CHECK(misfit(dipeptide({{"no-fit", true}}), "frame0_rmsf.csv", 1) < 1e-4);

  const Numbers radii = column(kinase({}).at("gyration.csv"), 1);
  CHECK(worst_difference({radii.front(), radii.back(), std::reduce(radii.begin(), radii.end()) / 20},
                         {16.66902, 19.55057, 18.23347}) < 2e-6);
  CHECK(column(kinase({{"weights", "equal"s}}).at("gyration.csv"), 1)[0] == within(16.64499, 2e-6));
  CHECK(column(dipeptide({}).at("gyration.csv"), 1)[0] == within(2.53247, 1e-5));
  CHECK(column(dipeptide({{"weights", "equal"s}}).at("gyration.csv"), 1)[0] == within(2.99876, 1e-5));
}

}  // namespace
}  // namespace traygrid::md
