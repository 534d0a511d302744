#include "kernels/formats/molecules/system.hpp"

#include <cmath>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/run_part.hpp"
#include "kernels/formats/molecules/words.hpp"
#include "kernels/host/local_files.hpp"
#include "kernels/kit/cut.hpp"
#include "tests/kernels/gzip.hpp"
#include "tests/kernels/md/samples.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid::md {
namespace {

using doctest::Contains;

struct Loaded {
  Trajectory trajectory;
  std::vector<Positions> frames;
};

Loaded load(const Files& files, const std::string& name) {
  Loaded loaded{index_trajectory(files, name)};
  std::ranges::transform(loaded.trajectory.frames, std::back_inserter(loaded.frames),
                         open_frames(files, loaded.trajectory));
  return loaded;
}

MemoryFiles file_of(const std::string& name, const std::string& bytes) {
  MemoryFiles files;
  files[name] = bytes;
  return files;
}

Loaded load(const std::string& name, const std::string& bytes) { return load(file_of(name, bytes), name); }

Loaded load_reference(const std::string& name) { return load(LocalFiles(), reference_folder + "md/" + name); }

std::vector<Atom> atoms_of(const std::string& name, const std::string& bytes) {
  return read_structure(file_of(name, bytes), name).atoms;
}

bool near(const Vector& found, const Vector& expected, double tolerance = 1e-4) {
  return std::ranges::equal(found, expected,
                            [&](double one, double other) { return std::abs(one - other) <= tolerance; });
}

bool at(const Position& found, const Vector& expected, double tolerance = 1e-4) {
  return near(to_vector(found), expected, tolerance);
}

bool has_cell(const Loaded& loaded, const Vector& lengths, const Vector& angles, double tolerance = 1e-4) {
  const auto& cell = loaded.trajectory.frames.front().cell;
  return cell && near(cell->lengths(), lengths, tolerance) && near(cell->angles(), angles, tolerance);
}

// The first atom never moves.
std::vector<Positions> moving_atoms(int count) {
  std::vector<Positions> frames(count);
  for (int i = 0; i < count; ++i)
    frames[i] = {{1, 2, 3}, {4, 5, static_cast<float>(i)}, {static_cast<float>(-i), 8, 9}};
  return frames;
}

TEST_CASE("every layout of DCD gives the same positions") {
  for (int variant = 0; variant < 32; ++variant) {
    CAPTURE(variant);
    DcdStyle style{.big_endian = (variant & 1) != 0,
                   .long_markers = (variant & 2) != 0,
                   .fixed_atoms = variant >> 2 & 1,
                   .fourth_dimension = (variant & 8) != 0};
    if (variant >= 16) style.cell = {10, 0, 20, 0, 0, 30};
    const Loaded loaded = load("run.trj", DcdWriter::write(moving_atoms(3), style));
    CHECK(loaded.frames == moving_atoms(3));
    CHECK(has_cell(loaded, {10, 20, 30}, {90, 90, 90}) == style.cell.has_value());
    CHECK(loaded.trajectory.warnings.empty());
  }
  CHECK(load("xplor.dcd", DcdWriter::write(moving_atoms(2), {.version = 0})).frames == moving_atoms(2));
}

TEST_CASE("a DCD's cell may be in degrees, in cosines, or a matrix") {
  const auto with = [](std::array<double, 6> cell, int version) {
    return load("a.dcd", DcdWriter::write(moving_atoms(1), {.version = version, .cell = cell}));
  };
  CHECK(has_cell(with({110, 60, 120, 80, 70, 130}, 24), {110, 120, 130}, {70, 80, 60}));
  CHECK(has_cell(with({10, 0.5, 20, 0, -0.5, 30}, 24), {10, 20, 30}, {120, 90, 60}));
  CHECK(has_cell(with({100, 90, 100, 90, 90, 100}, 36), {100, 100, 100}, {90, 90, 90}));
  CHECK(has_cell(with({40, 30, 40, 0, 0, 7}, 36), {50, 50, 7}, {90, 90, 16.2602}));
  CHECK(has_cell(with({40, -30, 40, 0, 0, 7}, 24), {50, 50, 7}, {90, 90, 163.7398}));
  CHECK_FALSE(with({0, 1, 0, 1, 1, 0}, 24).trajectory.frames[0].cell);
}

TEST_CASE("XTC is unpacked in boxes of every size") {
  for (std::size_t sample = 0; sample < xtc_sample_spreads.size(); ++sample) {
    const Loaded loaded = load("a.xtc", xtc_sample(sample) + xtc_sample(sample));
    CHECK(has_cell(loaded, {30, 40, 50}, {90, 90, 90}));
    CHECK(std::ranges::equal(loaded.frames.at(1), xtc_sample_positions(xtc_sample_spreads[sample]),
                             [&](const Position& found, const Position& written) {
                               return at(found, to_vector(written), sample == 0 ? 1e-4 : 0.04);
                             }));
  }
  std::string large = xtc_sample(0);
  large[3] = static_cast<char>(2023 % 256);
  CHECK(load("a.xtc", large.insert(88, 4, '\0')).frames == load("a.xtc", xtc_sample(0)).frames);
}

TEST_CASE("PDB is read by its columns") {
  const std::vector<Atom> atoms = atoms_of("a.pdb", pdb_sample);
  std::string summary;
  for (const Atom& atom : atoms)
    summary += fmt::format("{}/{}/{}/{} ", atom.name, atom.residue_name, atom.residue_number,
                           element_symbol(atom.element));
  CHECK(summary ==
        "N/ALA/1/N CA/ALA/1/C 1HB/ALA/1/H CA/NGLY/-2/C C5'/DA/12/C CA/CA/9999/Ca OH2/TIP3/10000/O "
        "MW/TIP3/10000/X ");
  const Loaded loaded = load("a.pdb", pdb_sample);
  CHECK(at(loaded.frames[0][0], {-111, -122, -133}));
  CHECK(has_cell(loaded, {30, 40, 50}, {90, 90, 60}));
}

TEST_CASE("a PDB's frames may end in any way, and keep the cell") {
  const std::string atoms = pdb_sample.substr(pdb_sample.find("ATOM"));
  for (const char* const between : {"END\n", "TER\nENDMDL\nMODEL        2\n", "MODEL 2\n"}) {
    const Loaded loaded = load("a.pdb", fmt::format("{}{}{}ENDMDL\nEND\n", pdb_sample, between, atoms));
    CHECK(loaded.frames.size() == 2);
    CHECK(loaded.trajectory.frames.back().cell);
  }
}

TEST_CASE("each model of a PDB has its own cell, wherever CRYST1 stands") {
  const auto edges_of = [](std::string_view records) {
    std::string text;
    for (const char record : records) {
      if (record == 'M') text += "MODEL        1\n";
      if (record == 'A') text += "ATOM      1  O   HOH     1       1.000   2.000   3.000\n";
      if (record == 'E') text += "ENDMDL\n";
      if (is_digit(record)) text += fmt::format("CRYST1 {} 9 9 90 90 90\n", record);
    }
    std::string edges;
    for (const Frame& frame : load("a.pdb", text).trajectory.frames)
      edges += fmt::format("{}", frame.cell.value().edges[0][0]);
    return edges;
  };
  for (const char* const records : {"2MAE3MAE4MAE", "M2AEM3AEM4AE", "MA2EMA3EMA4E", "MAE2MAE3MAE4",
                                    "AE2AE3AE4", "7MAE2MAE3MAE4", "2MAE3MAE4MAE5M"})
    CHECK_MESSAGE(edges_of(records) == "234", std::string(records));
  CHECK(edges_of("AE2") == "2");
}

TEST_CASE("VMD's hexadecimal residue numbers go on from 9999") {
  std::string text;
  for (const char* const number : {"9999", "2710", "2711", "   1", "2712"})
    text += fmt::format("ATOM      1  O   HOH  {}       1.000   2.000   3.000\n", number);
  CHECK(std::ranges::equal(atoms_of("a.pdb", text), std::array{9999, 10'000, 10'001, 1, 2712}, {},
                           &Atom::residue_number));
}

TEST_CASE("PQR is read where its fields touch") {
  const Structure structure = read_structure(file_of("a.pqr", pqr_sample), "a.pqr");
  std::string summary;
  for (const Atom& atom : structure.atoms) {
    summary += fmt::format("{}/{}/{}/{}/{}/{} ", atom.name, atom.residue_name, atom.chain,
                           atom.residue_number, atom.charge, atom.radius);
  }
  CHECK(summary == "N/MET//1/-0.3/1.85 CA/MET/A/1000/0.21/2.275 HH31/NALA/B/52/0.1/1 NA/NA//7/1/2 ");
  CHECK(at(structure.positions[0], {-100.123, -101.456, -102.789}));
  CHECK(at(structure.positions[1], {999.123, 1001.456, -102.789}));
  CHECK(at(structure.positions[3], {0, -10, 2}));
  CHECK(structure.has_charges);
}

TEST_CASE("GRO, extended XYZ and PSF are read") {
  const Loaded gro = load("a.gro", gro_sample);
  CHECK(gro.frames[0] == Positions{{1.26F, -116.24F, -1116.79F}, {1.9F, 16.61F, 17.47F}});
  CHECK(near(gro.trajectory.frames[0].cell.value().edges[2], {-10, 20, 50}));
  CHECK(atoms_of("a.gro", gro_sample)[1].name == "HW1");

  const Loaded xyz = load("a.xyz", xyz_sample);
  CHECK(xyz.frames[0] == Positions{{1, 2, 3}, {15, -0.2F, 3}});
  CHECK(xyz.trajectory.frames[0].cell.value().volume() == 2000);
  CHECK(atoms_of("a.xyz", xyz_sample)[0].element == 20);
  CHECK(atoms_of("a.xyz", "2\n\nCA 0 0 0\nHB1 0 0 1\n")[0].element == 6);

  const std::vector<Atom> psf = atoms_of("a.psf", psf_sample);
  CHECK(psf.at(0).charge == -0.834);
  CHECK(psf.at(1).mass == 3.024);
  CHECK(psf.at(1).type == "HT");
}

TEST_CASE("the slips of programs that write files are forgiven") {
  std::string dcd = DcdWriter::write(moving_atoms(2));
  dcd[92] = dcd[180] = 4;  // The markers of the titles.
  CHECK(load("a.dcd", dcd).frames == moving_atoms(2));

  const std::string gro =
      "\n2\n99999SOL     OW    1   0.126   1.624   1.679\n    0SOL     OW    2   0.126   1.624   1.679\n"
      "4000.000005000.000006000.00000\n";
  CHECK(has_cell(load("a.gro", gro), {40'000, 50'000, 60'000}, {90, 90, 90}));
  CHECK(atoms_of("a.gro", gro).at(1).residue_number == 100'000);
}

TEST_CASE("elements are guessed from the names of force fields") {
  const std::vector<std::array<std::string_view, 3>> cases{
      {"HG1", "THR", "H"},  {"NE2", "HIS", "N"},  {"CD", "PRO", "C"},   {"SG", "CYS", "S"},
      {"NA", "HEM", "N"},   {"FE", "HEM", "Fe"},  {"Na+", "Na+", "Na"}, {"SOD", "SOD", "Na"},
      {"CLA", "CLA", "Cl"}, {"CL1", "LIG", "Cl"}, {"ZN", "ZN2", "Zn"},  {"CAL", "LIG", "C"},
      {"EPW", "WAT", "X"},  {"Ca", "", "Ca"},     {"PB", "ATP", "P"},   {"SIA", "ZEO", "Si"},
      {"CLB", "LIG", "Cl"}, {"SOD", "NA", "Na"},  {"NA", "SOD", "Na"},  {"CAL", "CA", "Ca"},
      {"POT", "MOL", "K"},  {"OW", "SOL", "O"},   {"OM", "TIP4", "X"},  {"CO", "CO2", "C"},
      {"CO", "CO", "Co"},   {"NO", "NO3", "N"},   {"Hs", "MOL", "H"},   {"DB2", "SER", "H"},
      {"MN1", "LYS", "X"},  {"MN", "MN", "Mn"},   {"SC1", "LEU", "X"},  {"SE", "MSE", "Se"},
      {"Ca", "ALA", "C"},   {"U1", "UO2", "U"}};
  for (const auto& [name, residue, symbol] : cases)
    CHECK(element_symbol(guess_element(name, residue)) == symbol);
}

TEST_CASE("a mass tells the element, unless it is that of a united atom or was shifted") {
  CHECK(guess_element("CA", "CLC", 40.08) == 20);
  CHECK(guess_element("DCA", "ALA", 0.4) == 0);
  CHECK(guess_element("CB", "LEU", 14.027) == 6);
  CHECK(guess_element("N", "LEU", 11.991) == 7);
  CHECK(guess_element("HN", "LEU", 4) == 1);
  CHECK(atoms_of("a.psf", psf_sample).at(1).element == 1);
}

TEST_CASE("in XYZ, LAMMPS's types are not atomic numbers, and a backbone has no calcium") {
  const Atom typed = atoms_of("a.xyz", "1\nAtoms. Timestep: 0\n2 0 0 0\n").at(0);
  CHECK(typed.type == "2");
  CHECK(typed.element == 0);
  CHECK(atoms_of("a.xyz", "1\n\n2 0 0 0\n").at(0).element == 2);
  CHECK(atoms_of("a.xyz", "3\n\nN 0 0 0\nCA 0 0 1\nC 0 1 1\n").at(1).element == 6);
}

TEST_CASE("text as people save it reads like clean text") {
  for (const auto& [name, frame] : std::map<std::string, std::string>{{"a.pdb", pdb_sample + "END\n"},
                                                                      {"a.pqr", pqr_sample + "END\n"},
                                                                      {"a.gro", gro_sample},
                                                                      {"A.XYZ", xyz_sample}}) {
    const std::string text = frame + frame;
    const auto clean = load(name, text).frames;
    REQUIRE(clean.size() == 2);
    for (const std::string& saved :
         {"\uFEFF" + replace_all(text, "\n", "\r\n"), replace_all(text, "\n", "\r"),
          replace_all(text, "\n", " \t\n") + "\n \n\n", text.substr(0, text.size() - 1)}) {
      const Loaded loaded = load(name, saved);
      CHECK(loaded.frames == clean);
      CHECK(loaded.trajectory.warnings.empty());
    }
    CHECK(load(name + ".gz", gzip(frame) + gzip(frame)).frames == clean);
  }
}

TEST_CASE("a last frame that is cut short is left out, with a warning") {
  const std::string dcd = DcdWriter::write(moving_atoms(2));
  for (const auto& [name, whole] :
       std::map<std::string, std::string>{{"a.dcd", dcd},
                                          {"a.xtc", xtc_sample(0) + xtc_sample(0)},
                                          {"a.pdb", fmt::format("{0}END\n{0}", pdb_sample)},
                                          {"a.gro", gro_sample + gro_sample},
                                          {"a.xyz", xyz_sample + xyz_sample}}) {
    for (std::size_t lost = 5; lost < 45; lost += 3) {
      if (name == "a.gro" && lost < 25) continue;  // What is left of the box is a box.
      INFO(fmt::format("{} without {} bytes", name, lost));
      const Loaded loaded = load(name, whole.substr(0, whole.size() - lost));
      CHECK(loaded.frames.size() == 1);
      CHECK(loaded.trajectory.warnings ==
            std::vector{name + " is cut short: frame 1 is not whole, and was left out"});
    }
  }
}

TEST_CASE("a bad file is refused, with the place and the cause") {
  const std::string dcd = DcdWriter::write(moving_atoms(2));
  const std::vector<std::array<std::string, 3>> cases{
      {"a.tng", "GMX_trn_file", "a.tng is in no format that can be read"},
      {"a.dcd", "", "a.dcd is empty"},
      {"a.dcd", dcd.substr(0, 100), "header that is damaged or cut short"},
      {"a.dcd", dcd.substr(0, dcd.size() - 1) + "x", "a.dcd frame 1, at byte 256, is damaged"},
      {"a.dcd", DcdWriter::write({{{0, NAN, 0}}}), "frame 0: atom 0 is at (0, nan, 0)"},
      {"a.dcd.gz", gzip(dcd), "gunzip it first"},
      {"a.pdb.gz", gzip(pdb_sample).substr(0, 50), "damaged or cut short"},
      {"a.pdb", "<html>Not found</html>", "a.pdb holds no atoms"},
      {"a.pdb", replace_all(pdb_sample, "-122.000", "********"), "a.pdb line 2: y should be a number"},
      {"a.pdb", replace_all(pdb_sample, "HETATM", " HETATM"), "line 7: ATOM or HETATM must begin"},
      {"a.pdb", replace_all(pdb_sample, "HETATM", "\x1B[1mHETATM"), "line 7: ATOM or HETATM must begin"},
      {"a.pqr", "ATOM 1 N MET A 1 1.0 2.0 3.0 0.5\n", "a.pqr line 1: a PQR atom has"},
      {"a.xyz", "1\n\nH 0 0 0\n2\n\nH 0 0 0\nH 0 0 1\n1\n\nH 0 0 0\n", "frame 1 has 2 atoms"},
      {"a.xyz", "2000000000\n", "from 1 to 20000000"},
      {"a.psf", psf_sample, "holds no positions"}};
  for (const auto& bad : cases) CHECK_THROWS_WITH_AS(load(bad[0], bad[1]), Contains(bad[2].c_str()), Error);
}

TEST_CASE("selections mean what they do in VMD and MDAnalysis") {
  const Structure structure = read_structure(file_of("a.pdb", pdb_sample), "a.pdb");
  const std::vector<std::pair<std::string_view, Selection>> cases{
      {"name CA", {1, 3, 5}},
      {"protein and name CA", {1, 3}},
      {"backbone", {0, 1, 3, 4}},
      {"protein name CA", {1, 3}},
      {"name ne CA and index < 4", {0, 2}},
      {"name != CA && !(resid > 1)", {0, 2}},
      {"chain A to C", {0, 1, 2, 3, 4}},
      {"resname lt CA", {0, 1, 2}},
      {R"(name "C[A5]'?" and not resname =~ ".*L.")", {4, 5}},
      {"name '*' N", {0}},
      {"resid 12A", {4}},
      {"resid 1 to 12 and not resid 12B to 13", {0, 1, 2, 4}},
      {"ion", {5}},
      {"3 < z <= 5", {2, 3}},
      {"(z-1)*2 == sqr(2) or abs(x)>100", {0, 1}},
      {"index % 4 = 1", {1, 5}},
      {"within 1 of name 1HB", {1, 2, 3}},
      {"exwithin 1 of name CA and chain B", {2, 4}},
      {"water within 1 of ion", {6}},
      {"same residue as name MW or name N", {0, 1, 6, 7}},
      {"same name as resname CA", {1, 3, 5}},
      {"sidechain or nucleic", {2, 4}},
      {"water and not(name M?)", {6}},
      {"name C5' *H*", {2, 4, 6}},
      {"name \"C.*\" and element ca", {5}},
      {"resid -2--1 12", {3, 4}},
      {"resid 2 to 9999", {4, 5}},
      {"resid>9999", {6, 7}},
      {"index 0:2 and noh", {0, 1}},
      {"serial 1-2 8", {0, 1, 7}},
      {"chainID B C or segid PROT D", {0, 1, 3, 4, 5}},
      {"hydrogen or resname TIP3 and mass > 0", {2, 6}},
      {"not not (type N)", {0}}};
  for (const auto& each : cases)
    CHECK_MESSAGE(select_atoms(structure, each.first) == each.second, each.first);

  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"", "ends too early"},
      {"name", "needs a value"},
      {"name N, CA", "not commas"},
      {"name OW", "matches no atom of a.pdb; its atoms are named N CA 1HB"},
      {"name CA around 5 protein", "'around' is not a keyword"},
      {"name < 3", "'N' is no number"},
      {"name ne C*", "takes no wildcards"},
      {"chain A to", "lacks a value"},
      {"mass >", "lacks one of its sides"},
      {"within five of protein", "takes a distance"},
      {"name \"C[\"", "no regular expression"},
      {"charge > 0", "gives no charges"},
      {"around 5 protein", "'around' is not a keyword"},
      {"resid one", "where a number belongs"},
      {"(protein", "'(' is not closed"},
      {"name \"CA", "quote is not closed"},
      {std::string(1000, '('), "nested more than"}};
  for (const auto& each : mistakes)
    CHECK_THROWS_WITH_AS(select_atoms(structure, each.first), Contains(each.second), Error);
}

TEST_CASE("a system's files must fit each other, and --frames picks as Python does") {
  MemoryFiles files = file_of("a.dcd", DcdWriter::write(moving_atoms(10)));
  files["a.pdb"] = pdb_sample;
  const auto read_with = [&](const std::string& option, const std::string& value) {
    std::vector<int> numbers;
    const System system = read_system({{"trajectory", std::string("a.dcd")}, {option, value}}, files);
    numbers.reserve(system.trajectory.frames.size());
    for (const Frame& frame : system.trajectory.frames) numbers.push_back(static_cast<int>(frame.number));
    return numbers;
  };
  CHECK(read_with("frames", "2:4") == std::vector{2, 3});
  CHECK(read_with("frames", "1::4") == std::vector{1, 5, 9});
  CHECK(read_with("frames", "8:100") == std::vector{8, 9});
  CHECK(read_with("frames", "7") == std::vector{7});
  CHECK_THROWS_WITH(read_with("frames", "10:"), Contains("none of the 10 frames"));
  CHECK_THROWS_WITH(read_with("frames", "::0"), Contains("takes A:B"));
  CHECK_THROWS_WITH(read_with("topology", "a.pdb"), Contains("a.pdb has 8 atoms, but a.dcd has 3"));
  CHECK_THROWS_WITH(read_with("select", "name CA"), Contains("needs a --topology"));
}

// Bytes outside a pack's reads would pass for the start of a gzip file.
std::string only_reads(const std::string& whole, const Run& part) {
  std::string fetched(whole.size(), '\x8B');
  fetched[0] = '\x1F';
  for (const FileExtent& extent : extents_of(part))
    fetched.replace(extent.offset, extent.size, whole, extent.offset, extent.size);
  return fetched;
}

TEST_CASE("a pack needs only the bytes that it names") {
  std::string xyz;
  for (int frame = 0; frame < 7; ++frame) xyz += fmt::format("1\n\nH 0 0 {}\n", frame);
  for (const auto& [name, whole] :
       std::map<std::string, std::string>{{"a.dcd", DcdWriter::write(moving_atoms(7), {.fixed_atoms = 1})},
                                          {"a.xtc", xtc_sample(0) + xtc_sample(1) + xtc_sample(2)},
                                          {"a.xyz", xyz},
                                          {"a.xyz.gz", gzip(xyz)}}) {
    const Loaded loaded = load(name, whole);
    CHECK((loaded.trajectory.unpacking_bytes >= xyz.size()) == name.ends_with(".gz"));

    std::vector<Positions> frames;
    const Run run = concatenate({loaded.trajectory});
    for (const tg::Span span : tg::cut(std::ssize(run.frames), {.most_items = 2}, {})) {
      const Run part = part_of(run, span);
      const MemoryFiles inputs = file_of(name, only_reads(whole, part));
      CHECK((read_whole(*inputs.open(name)) == whole) == name.ends_with(".gz"));

      std::ranges::transform(part.frames, std::back_inserter(frames), open_frames(inputs, part));
    }
    CHECK(frames == loaded.frames);
  }
}

TEST_CASE("real DCD files give what the field's readers do" * needs_reference_data()) {
  const Loaded water = load_reference("water.dcd");
  CHECK(water.frames.size() == 100);
  CHECK(at(water.frames[0][0], {0.41722, 8.30337, 11.73717}, 1e-5));
  CHECK(std::ranges::equal(
      water.frames.back(), load_reference("water.xyz").frames.at(99),
      [](const Position& one, const Position& other) { return at(one, to_vector(other), 1e-6); }));
  for (const char* const name : {"mrmd_h2so4-32bit-be.dcd", "mrmd_h2so4-64bit-le.dcd"}) {
    const Loaded acid = load_reference(name);
    CHECK(at(acid.frames[0][0], {0.01394, -0.04207, -0.03594}, 1e-5));
    CHECK(at(acid.frames.at(49).at(6), {-2.91054, -1.36583, 0.62891}, 1e-5));
  }
  CHECK(has_cell(load_reference("SiN_tric_namd.dcd"), {38.42659, 38.39310, 44.75980}, {90, 90, 60.02892}));
  CHECK(has_cell(load_reference("tip125_tric_C36.dcd"), {35.44604, 35.06156, 34.15850},
                 {91.32803, 61.73521, 44.40703}));
}

TEST_CASE("real XTC, PDB and PQR files give what the field's readers do" * needs_reference_data()) {
  const Loaded dipeptide = load_reference("frame0.xtc");
  CHECK(dipeptide.frames.size() == 501);
  CHECK(at(dipeptide.frames[0][0], {4.3, 13.1, 8.6}));
  CHECK(has_cell(dipeptide, {25.733, 25.733, 25.733}, {70.529, 109.471, 70.529}, 1e-3));
  const Loaded few = load_reference("test.xtc");
  CHECK(has_cell(few, {81.1, 82.2, 83.3}, {75, 80, 85}));
  CHECK(at(few.frames.at(4).at(4), {192, 208, 224}));

  const auto real = [](const std::string& name) {
    return read_structure(LocalFiles(), reference_folder + "md/" + name);
  };
  CHECK(select_atoms(real("adk_closed.pdb"), "protein and name CA and element C").size() == 214);
  double charge = 0;
  for (const Atom& atom : real("adk_open.pqr").atoms) charge += atom.charge;
  CHECK(charge == doctest::Approx(-4));
}

}  // namespace
}  // namespace traygrid::md
