// The files and selections of molecular dynamics.
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/molecules/system.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/kernels/gzip.hpp"
#include "tests/kernels/md/format_samples.hpp"

namespace traygrid::fuzz {
namespace {

using namespace md;

void read_all(const std::string& name, std::string_view input) {
  MemoryFiles files;
  files[name] = input;
  const Structure structure = read_structure(files, name);
  assert(!structure.atoms.empty());
  const Trajectory trajectory = index_trajectory(files, name);
  assert(trajectory.atoms == std::ssize(structure.atoms));
  std::ranges::for_each(trajectory.frames, open_frames(files, trajectory));
}

const std::vector<Positions> two_frames(2, {{1, 2, 3}, {4, 5, 6}});

const Target dcd_files("dcd",
                       {DcdWriter::write(two_frames, {.cell = {{10, 0.5, 20, 0, 0, 30}}}),
                        DcdWriter::write(two_frames,
                                         {.big_endian = true, .long_markers = true, .fixed_atoms = 1})},
                       [](std::string_view input) { read_all("a.dcd", input); });
const Target xtc_files("xtc", {xtc_sample(0) + xtc_sample(1), xtc_sample(2)},
                       [](std::string_view input) { read_all("a.xtc", input); });
const Target pdb_files("pdb", {pdb_sample + "END\n" + pdb_sample},
                       [](std::string_view input) { read_all("a.pdb", input); });
const Target pqr_files("pqr", {pqr_sample}, [](std::string_view input) { read_all("a.pqr", input); });
const Target gro_files("gro", {gro_sample + gro_sample},
                       [](std::string_view input) { read_all("a.gro", input); });
const Target xyz_files("xyz", {xyz_sample + xyz_sample},
                       [](std::string_view input) { read_all("a.xyz", input); });
const Target psf_files("psf", {psf_sample}, [](std::string_view input) { read_all("a.psf", input); });

void read_by_content(std::string_view input) { read_all("a", input); }

const Target trr_files("trr", {trr_frame(1.0F) + trr_frame(2.0F, false), trr_frame(1.0)}, read_by_content);
const Target netcdf_files("netcdf", {netcdf_sample(1, 1), netcdf_sample(2, 2), netcdf_sample(5, 2)},
                          read_by_content);
const Target prmtop_files("prmtop", {prmtop_sample}, read_by_content);
const Target dump_files("lammps-dump",
                        {dump_frame("id mol type q mass element xs ys zs ix iy iz",
                                    "2 1 1 1 1 H 0 0 0 0 0 0\n1 1 1 1 1 C 1 1 1 1 1 1\n")},
                        read_by_content);
const Target data_files("lammps-data", {data_sample(full_atoms)}, read_by_content);
const Target mmcif_files("mmcif", {mmcif_sample}, read_by_content);

const Target gzip_files("gzip", {gzip(xyz_sample), gzip(pdb_sample) + gzip("") + gzip("END\n")},
                        [](std::string_view input) {
                          MemoryFiles files;
                          files["a.gz"] = input;
                          files["b.gz"] = gzip(std::string(input));
                          assert(surely([&] { return read_whole(*open_unpacked(files, "b.gz")); }) == input);
                          read_whole(*open_unpacked(files, "a.gz"));
                        });

const Target selections("selection",
                        {"0:2:1\nprotein and not (name \"C.*\" H? or resid -2--1 3 to 5)", "\nmass>=12",
                         "\nsame fragment as pbwithin 2 of sqr(x-1) < 4 or chain A to C"},
                        [](std::string_view input) {
                          MemoryFiles files;
                          files["a.pdb"] = pdb_sample;
                          const std::string frames = take_line(input);
                          read_system({{"structure", std::string("a.pdb")},
                                       {"frames", frames},
                                       {"select", std::string(input)}},
                                      files);
                        });

}  // namespace
}  // namespace traygrid::fuzz
