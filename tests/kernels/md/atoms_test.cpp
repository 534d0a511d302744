// What is made of a file's atoms, and of their distances.
#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "kernels/formats/molecules/system.hpp"
#include "tests/kernels/md/molecules.hpp"

namespace traygrid::md {
namespace {

Structure structure_of(const std::string& name, const std::string& text) {
  MemoryFiles files;
  files[name] = text;
  return read_structure(files, name);
}

Selection selected(const std::string& name, const std::string& text, const std::string& selection) {
  MemoryFiles files;
  files[name] = text;
  return read_system({{"structure", name}, {"select", selection}}, files).selection;
}

// Its atoms stand in a row, `step` Å apart.
std::string residue_gro(const std::string& residue, const std::vector<std::string>& names, float step) {
  std::vector<Named> atoms;
  atoms.reserve(names.size());
  for (const std::string& name : names)
    atoms.push_back({residue, name, atoms.empty(), {step * static_cast<float>(atoms.size()), 0, 0}});
  return gro_of(atoms, 90);
}

TEST_CASE("blank names in a PSF file do not shift its columns") {
  const Structure psf =
      structure_of("a.psf",
                   "PSF\n       2 !NATOM\n"
                   "       1      1         1    1     -0.847600       15.9994           0\n"
                   "       2      1              2      0.423800        1.0080           0\n"
                   "\n       1 !NBOND\n       1       2\n\n       0 !NTHETA\n");
  CHECK(psf.atoms[0].charge == -0.8476);
  CHECK(psf.atoms[0].name == "1");
  CHECK(psf.atoms[1].type == "2");
  CHECK(psf.atoms[1].residue_number == 1);
  CHECK(psf.atoms[1].element == 1);
  CHECK(psf.bonds == std::vector<Bond>{{0, 1}});
}

TEST_CASE("long residue numbers keep their gaps") {
  const auto numbers = [](std::initializer_list<const char*> fields) {
    std::string text;
    for (const char* const field : fields)
      text += fmt::format("ATOM      1  O   HOH W{}       1.000   2.000   3.000\n", field);
    std::vector<int> found;
    for (const Atom& atom : structure_of("a.pdb", text).atoms) found.push_back(atom.residue_number);
    return fmt::format("{}", fmt::join(found, " "));
  };
  CHECK(numbers({"9999", "2710", "2715", "2af8"}) == "9999 10000 10005 11000");
  CHECK(numbers({"9990", "2712"}) == "9990 10002");
  CHECK(numbers({"2710", "2715", "3000"}) == "2710 2715 3000");
  CHECK(numbers({"A000", "A00Z", "A011"}) == "10000 10035 10037");
  CHECK(numbers({"A00F", "A010", "A020"}) == "10015 10016 10032");
}

TEST_CASE("beads have no elements, and are not hydrogen") {
  for (const std::string& text : {residue_gro("DOPC", {"NC3", "PO4", "GL1", "GL2", "D2A"}, 3.3F),
                                  residue_gro("NEW", {"HEA", "CHX", "D2A"}, 4),
                                  residue_gro("LYS", {"BB", "SC1"}, 3), residue_gro("W", {"W"}, 0)}) {
    const Structure beads = structure_of("a.gro", text);
    CHECK(std::ranges::all_of(beads.atoms, lacks_mass));
    CHECK(select_atoms(beads, "noh").size() == beads.atoms.size());
  }
  CHECK(structure_of("a.gro", residue_gro("GOLD", {"AU1", "AU2", "AU3"}, 2.9F)).atoms[0].element == 79);
  CHECK(structure_of("a.gro", residue_gro("LIG", {"C1A", "C2A", "H2A"}, 1.3F)).atoms[2].element == 1);
}

TEST_CASE("a residue of any name is known by its atoms") {
  CHECK(selected("a.gro", residue_gro("SEP", {"N", "CA", "CB", "C", "O"}, 1.4F), "protein and backbone")
            .size() == 4);
  CHECK(selected("a.gro", residue_gro("5MC", {"C5'", "C4'", "C3'", "O3'"}, 1.4F), "nucleic").size() == 4);
  CHECK(selected("a.gro", residue_gro("XYZ", {"O", "H1", "H2", "MW"}, 1), "water").size() == 4);
  CHECK(selected("a.gro", residue_gro("LIG", {"N", "C", "O"}, 1.4F), "not protein").size() == 3);
}

TEST_CASE("types that are numbers are compared as numbers") {
  const std::string text = "3\nAtoms. Timestep: 0\n1 0 0 0\n2 2 0 0\n10 4 0 0\n";
  for (const char* const selection : {"type < 3", "type 1 to 3", "type 1-2", "type != 10"})
    CHECK(selected("a.xyz", text, selection) == Selection{0, 1});
  CHECK_THROWS_WITH(selected("a.xyz", text, "noh"), doctest::Contains("tells no atom's element"));
}

TEST_CASE("an atom at several locations counts once, unless the selection names them") {
  const std::string text =
      "ATOM      1  N   SER A   1       0.000   0.000   0.000\n"
      "ATOM      2  CA ASER A   1       1.400   0.000   0.000\n"
      "ATOM      3  CA BSER A   1       1.400   0.200   0.000\n"
      "HETATM    4  O  BHOH A   2       5.000   0.000   0.000\n";
  CHECK(selected("a.pdb", text, "all") == Selection{0, 1, 3});
  CHECK(selected("a.pdb", text, "all and altloc *").size() == 4);
}

TEST_CASE("'within' goes by whole molecules, and 'pbwithin' by images too") {
  std::vector<Named> atoms = waters({{29.5F, 5, 5}, {2, 5, 5}, {15, 5, 5}});
  atoms[1].position[0] -= 30;
  const std::string text = gro_of(atoms, 30);
  CHECK(selected("a.gro", text, "within 3 of index 0") == Selection{0, 1, 2});
  CHECK(selected("a.gro", text, "name OW and pbwithin 3 of index 0") == Selection{0, 3});
  CHECK(selected("a.gro", text, "same fragment as index 1") == Selection{0, 1, 2});
}

}  // namespace
}  // namespace traygrid::md
