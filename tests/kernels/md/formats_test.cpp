// The files of AMBER and LAMMPS, TRR and mmCIF.
#include <doctest/doctest.h>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/structure.hpp"
#include "kernels/formats/molecules/trajectory.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/gzip.hpp"
#include "tests/kernels/md/format_samples.hpp"

namespace traygrid::md {
namespace {

using Frames = std::vector<Positions>;

// Its name says nothing of its format.
struct File {
  explicit File(const std::string& bytes, const std::string& name = "a") : name(name) { files[name] = bytes; }

  Structure structure() const { return read_structure(files, name); }
  Trajectory index() const { return index_trajectory(files, name); }

  // A pack has only the header's bytes and the frame's.
  Frames frames() {
    const Trajectory trajectory = index();
    Frames frames;
    for (const Frame& frame : trajectory.frames) {
      File known(files[name], name);
      std::string& bytes = known.files[name];
      for (std::size_t i = trajectory.header_bytes; i < bytes.size() && !trajectory.is_gzip; ++i) {
        if (i < frame.offset || i >= frame.offset + frame.size) bytes[i] = '?';
      }
      frames.push_back(open_frames(known.files, trajectory)(frame));
    }
    return frames;
  }

  std::string name;
  MemoryFiles files;
};

TEST_CASE("TRR is read in either precision, without the frames that lack positions") {
  for (const std::string& bytes : {trr_frame(1.0F) + trr_frame(1.5F, false) + trr_frame(2.0F),
                                   trr_frame(0.5, false) + trr_frame(1.0) + trr_frame(2.0)}) {
    File file(bytes);
    CHECK(file.frames() == Frames{{{10, 5, 2.5}, {10, 20, 30}}, {{20, 5, 2.5}, {10, 20, 30}}});
    CHECK(file.index().frames[1].time == 2);
    CHECK(file.index().frames[1].cell->edges[1] == Vector{10, 40, 0});
    CHECK(file.index().warnings.empty());
    CHECK(file.structure().atoms.size() == 2);
  }
  CHECK_REFUSED(File(trr_frame(1.0F, false)).index(), "holds no positions");
  CHECK(File(trr_frame(1.0F) + std::string(400, 'x')).index().damage);
}

TEST_CASE("AMBER's NetCDF is read in each classic format, with its scale factor, cells and times") {
  for (const int version : {1, 2, 5}) {
    File file(netcdf_sample(version, 2));
    CHECK(file.frames() == Frames{{{0, 2, 4}, {6, 8, 10}}, {{2, 2, 4}, {6, 8, 10}}});
    const Frame last = file.index().frames[1];
    CHECK(last.time == 10);
    CHECK(last.cell->lengths()[0] == doctest::Approx(21));
    CHECK(last.cell->angles()[2] == doctest::Approx(60));
  }
  const std::string bytes = netcdf_sample(2, 3);
  CHECK(File(std::string(bytes).replace(4, 4, 4, '\xff')).index().frames.size() == 3);
  CHECK(File(bytes.substr(0, bytes.size() - 8) + big_endian({2, 1})).frames()[2][0] == Position{6, 8, 10});
  CHECK_REFUSED(File(bytes.substr(0, 100)).index(), "truncated NetCDF header");
  CHECK_REFUSED(File(replace_all(bytes, "coordinates", "velocitiess")).index(), "has no coordinates");
  CHECK_REFUSED(File(replace_all(bytes, "angstrom", "furlongs")).index(), "lengths in 'furlongs'");
  CHECK_REFUSED(File(netcdf_sample(2, 0)).index(), "holds no frames");
  CHECK_REFUSED(File("\x89HDF\r\n\x1a\n" + bytes, "a.nc").index(), "nccopy");
}

TEST_CASE("a last frame that is cut short, or lost in a crash, is left out with a warning") {
  const std::string dump = dump_frame("id x y z", "1 1 2 3\n2 4 5 6\n");
  const std::string trr = trr_frame(1.0) + trr_frame(2.0);
  const std::string netcdf = netcdf_sample(2, 2);
  for (const std::string& bytes :
       {trr.substr(0, trr.size() - 1), trr.substr(0, trr.size() / 2 + 30),
        trr_frame(1.0) + std::string(999, '\0'), netcdf.substr(0, netcdf.size() - 1),
        dump + dump.substr(0, dump.size() - 3), dump + dump.substr(0, 25)}) {
    const Trajectory trajectory = File(bytes).index();
    CHECK(trajectory.frames.size() == 1);
    CHECK(trajectory.warnings.size() == 1);
  }
}

TEST_CASE("a prmtop file gives names, residues, charges, masses and bonds") {
  for (const std::string& text :
       {prmtop_sample, replace_all(prmtop_sample, "\n", "\r\n"), gzip(prmtop_sample)}) {
    const Structure structure = File(text).structure();
    REQUIRE(structure.atoms.size() == 4);
    const Atom& last = structure.atoms[3];
    CHECK(std::tie(last.name, last.type, last.residue_name) == std::tuple("HW12", "HW", "WAT"));
    CHECK(std::tie(last.residue_number, last.element, last.mass) == std::tuple(2, 1, 3.024));
    CHECK(structure.atoms[0].element == 11);
    CHECK(structure.has_charges);
    CHECK(structure.atoms[1].charge == doctest::Approx(-0.834));
    CHECK(structure.bonds == std::vector<Bond>{{1, 2}, {1, 3}});
  }
  CHECK_REFUSED(File(prmtop_sample).index(), "holds no positions");
  CHECK_REFUSED(File(prmtop_sample.substr(0, 420)).structure(), "is damaged or truncated");
  CHECK_REFUSED(File(replace_all(prmtop_sample, "       9", "      90")).structure(),
                "an atom that is not there");
}

TEST_CASE("a dump gives the same positions in any columns and any order of the atoms") {
  for (const std::string& text :
       {dump_frame("id type x y z", "3 1 0.5 8.5 16\n9 2 5 0 1\n"),
        dump_frame("zs ys xs id", "0 0 1 9\n0.5 0.5 0.5 3\n"),
        dump_frame("id x y z ix iy iz", "9 -5 0 1 1 0 0\n3 2.5 28.5 16 0 -1 0\n"),
        dump_frame("id x y z xu yu zu ix iy iz", "9 0 0 0 5 0 1 1 1 1\n3 0 0 0 0.5 8.5 16 0 0 0\n")}) {
    CAPTURE(text);
    File file(fmt::format("ITEM: UNITS\nreal\nITEM: TIME\n0.5\n{0}{0}\n", text));
    CHECK(file.frames() == Frames(2, {{0.5, 8.5, 16}, {5, 0, 1}}));
    const Cell cell = *file.index().frames[1].cell;
    CHECK(cell.edges == std::array<Vector, 3>{{{10, 0, 0}, {2, 20, 0}, {-1, -3, 30}}});
    CHECK(cell.open_axes == 4);
  }
  File general(
      "ITEM: TIMESTEP\n5000000000\nITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS abc origin pp pp pp\n"
      "2 2 0 1\n-2 2 0 2\n0 0 4 3\nITEM: ATOMS id xs ys zs\n1 1 0 0.5\n");
  CHECK(general.frames() == Frames{{{3, 4, 5}}});
  CHECK(general.index().frames[0].time == 5e9);
}

TEST_CASE("a dump's types are no atomic numbers, and what it cannot mean is refused") {
  const Structure plain = File(dump_frame("id type x y z", "2 6 0 0 0\n1 1 3 0 0\n")).structure();
  CHECK(std::tie(plain.atoms[1].type, plain.atoms[1].element) == std::tuple("6", 0));
  CHECK(!plain.has_charges);
  const Structure rich =
      File(dump_frame("id mol type element q mass x y z", "2 7 1 Na 1 22.99 0 0 0\n1 8 2 C -1 35.45 3 0 0\n"))
          .structure();
  CHECK(std::tie(rich.atoms[1].residue_number, rich.atoms[1].element, rich.atoms[1].charge) ==
        std::tuple(7, 11, 1));
  CHECK(rich.atoms[0].element == 17);
  CHECK(rich.has_charges);

  CHECK_REFUSED(File(dump_frame("type x y z", "1 0 0 0\n1 0 0 0\n")).index(), "dump the column id");
  CHECK_REFUSED(File(dump_frame("id vx vy vz", "1 0 0 0\n2 0 0 0\n")).index(), "no positions");
  CHECK_REFUSED(File(dump_frame("id x y z", "1 0 0 0\n1 0 0 0\n")).structure(), "the same id");
  CHECK_REFUSED(File("ITEM: UNITS\nsi\n" + dump_frame("id x y z", "")).index(), "the units 'si'");
}

TEST_CASE("a data file gives atoms in the order of their ids, with their images, masses and bonds") {
  File file(data_sample(full_atoms));
  const Structure structure = file.structure();
  CHECK(file.frames() == Frames{{{1, 2, 3}, {4, 5, 6}, {9, 28, 9}}});
  CHECK(structure.cell->edges[1] == Vector{2, 20, 0});
  CHECK(structure.bonds == std::vector<Bond>{{0, 1}, {2, 0}});
  const Atom& first = structure.atoms[0];
  CHECK(std::tie(first.name, first.type) == std::tuple("OW", "1"));
  CHECK(std::tie(first.residue_number, first.element, first.mass, first.charge) ==
        std::tuple(4, 8, 15.9994, -0.8));
  CHECK(structure.atoms[2].element == 1);
  CHECK_REFUSED(File(data_sample("Atoms\n\n5 1 0 0 0\n")).structure(), "lists 1 of its 3 atoms");
  CHECK_REFUSED(File(data_sample(replace_all(full_atoms, "full", "charge"))).structure(), "does not fit");
  CHECK_REFUSED(File(data_sample(replace_all(full_atoms, "20 4", "21 4"))).structure(), "a bond to atom 20");
}

TEST_CASE("a data file's style is told from its atoms, unless it is named") {
  const auto first_atom = [](const std::string& heading, const std::string& middle) {
    const Structure structure =
        File(data_sample(fmt::format("{0}\n\n5 {1} 1 2 3\n7 {1} 0 0 0\n20 {1} 0 0 0\n", heading, middle)))
            .structure();
    CHECK(structure.positions[0] == Position{1, 2, 3});
    const Atom& atom = structure.atoms[0];
    return fmt::format("{} {} {}", atom.type, atom.residue_number, atom.charge);
  };
  CHECK(first_atom("Atoms", "2") == "2 0 0");
  CHECK(first_atom("Atoms", "2 -1") == "2 0 -1");
  CHECK(first_atom("Atoms", "2 1") == "1 2 0");
  CHECK(first_atom("Atoms # charge", "2 1") == "2 0 1");
  CHECK(first_atom("Atoms", "9 2 0.5") == "2 9 0.5");
  CHECK(first_atom("Atom Type Labels\n\n1 OW\n2 HW\n\nAtoms", "9 HW 0.5") == "2 9 0.5");
}

TEST_CASE("mmCIF gives the author's chains and numbers, and a frame for each model") {
  for (const std::string& text :
       {mmcif_sample, gzip(mmcif_sample), replace_all(mmcif_sample, "\n", "\r\n")}) {
    File file(text);
    CHECK(file.frames() == Frames{{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}, {10, 11, 12}}});
    const Structure structure = file.structure();
    const Atom& first = structure.atoms.at(0);
    CHECK(std::tie(first.name, first.residue_name, first.chain) == std::tuple("O5'", "DA", "AAA"));
    CHECK(std::tie(first.residue_number, first.insertion, first.alternative) == std::tuple(100, 'C', 'B'));
    CHECK(structure.atoms.at(1).element == 20);
    CHECK(structure.cell->angles()[1] == doctest::Approx(100));
    CHECK(structure.is_experimental);
  }
  CHECK_REFUSED(File(mmcif_sample.substr(0, mmcif_sample.size() - 9)).structure(), "truncated");
  CHECK_REFUSED(File(replace_all(mmcif_sample, "X 2", "X 1")).index(), "all must have the same atoms");
  CHECK_REFUSED(File(replace_all(mmcif_sample, "Cartn", "fract")).structure(), "has no loop of _atom_site");
}

}  // namespace
}  // namespace traygrid::md
