// Small files of molecular dynamics, for the tests and as seeds for fuzzing.
#pragma once

#include <algorithm>
#include <bit>
#include <string>

#include "kernels/formats/molecules/cell.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::md {

using Positions = std::vector<Position>;

struct DcdStyle {
  bool big_endian = false;
  bool long_markers = false;
  int version = 24;
  std::optional<std::array<double, 6>> cell;  // As stored.
  int fixed_atoms = 0;                        // The first ones.
  bool fourth_dimension = false;
};

class DcdWriter {
 public:
  static std::string write(const std::vector<Positions>& frames, const DcdStyle& style = {}) {
    const DcdWriter writer(style);
    std::string file = writer.header(static_cast<int>(frames[0].size()));
    for (const Positions& frame : frames)
      file += writer.frame(std::span(frame).subspan(&frame == frames.data() ? 0 : style.fixed_atoms));
    return file;
  }

 private:
  explicit DcdWriter(const DcdStyle& style) : style_(style) {}

  std::string number(auto value) const {
    std::string bytes = bytes_of(std::span(&value, 1));
    if (style_.big_endian) std::ranges::reverse(bytes);
    return bytes;
  }

  std::string numbers(const auto& values) const {
    std::string bytes;
    for (const auto value : values) bytes += number(value);
    return bytes;
  }

  std::string record(const std::string& content) const {
    const std::uint64_t size = content.size();
    const std::string marker = style_.long_markers ? number(size) : number(static_cast<std::uint32_t>(size));
    return marker + content + marker;
  }

  // Its count of frames is 0, as a program leaves it that is killed.
  std::string header(int atoms) const {
    std::array<std::int32_t, 20> control{};
    control[8] = style_.fixed_atoms;
    control[10] = style_.cell || style_.version == 0 ? 1 : 0;  // Under X-PLOR, it is part of the time step.
    control[11] = style_.fourth_dimension ? 1 : 0;
    control[19] = style_.version;
    std::string free_atoms;
    for (int atom = style_.fixed_atoms; atom < atoms; ++atom) free_atoms += number(atom + 1);
    return record("CORD" + numbers(control)) + record(number(1) + std::string(80, '*')) +
           record(number(atoms)) + (style_.fixed_atoms > 0 ? record(free_atoms) : "");
  }

  std::string frame(std::span<const Position> positions) const {
    std::string bytes = style_.cell ? record(numbers(*style_.cell)) : "";
    for (int axis = 0; axis < (style_.fourth_dimension ? 4 : 3); ++axis) {
      std::string values;
      for (const Position& position : positions) values += number(position[axis % 3]);
      bytes += record(values);
    }
    return bytes;
  }

  DcdStyle style_;
};

// Six molecules of three atoms, which lie multiples of `spread` Å apart.
inline Positions xtc_sample_positions(double spread) {
  Positions positions(18);
  for (int atom = 0; atom < 18; ++atom) {
    for (int axis = 0; axis < 3; ++axis) {
      const int molecule = atom / 3 * (7 + 4 * axis) % 11;
      const int within = atom % 3 * (axis + 1) * (1 + atom / 9);
      positions[atom][axis] = static_cast<float>(molecule * spread + within * 0.1 - 10);
    }
  }
  return positions;
}

// Those as MDAnalysis writes them, in a cell of 30 × 40 × 50 Å. At these spreads, a place in the bounding box
// takes less than 64 bits, more than that, and bits for each axis.
constexpr std::array xtc_sample_spreads{2.5, 10'000.0, 20'000.0};

inline std::string xtc_sample(std::size_t index) {
  constexpr std::array<std::string_view, 3> samples{
      "000007cb0000001200000000000000004040000000000000000000000000000040800000000000000000000000000000"
      "40a0000000000012447a0000fffffc18fffffc18fffffc1800000604fffffc680000055a000000120000004558071e04"
      "804c6d8071e022e25b26a4895e88e98d1291497459a23d2456eaefd14440c573dc5b1ced722664816ec4cd8ccf191e35"
      "1716d5a38c42ca7ea58d447d9e330989a2000000",
      "000007cb0000001200000000000000004040000000000000000000000000000040800000000000000000000000000000"
      "40a0000000000012447a0000fffffc18fffffc18fffffc18009892c0fffffc68008950d0000000120000006cecaf40bd"
      "010004804c6ec2fc0bd0180022ac66137d382194895e8a605950e8e88651564f341a0ce29e3d2456984ea9f11ac53c58"
      "198a46c9dcd94c166a5828f3662708c552b55e6cc530c852d06514f91e351770c4aae2358a7c53138fc3e265c58d447d"
      "9b87e7fcc8b17162",
      "000007cb0000001200000000000000004040000000000000000000000000000040800000000000000000000000000000"
      "40a0000000000012447a0000fffffc18fffffc18fffffc1801312940fffffc680112a510000000120000007300000514"
      "00000f4804c68000051400000f226acfc5143d090f4895e89ab3f28a0f42479116e3628a3d0907a3d24562dc6ca287a1"
      "21e45312d00001e84804c4b451407a12f22989694500f427c44b71b14509896bc91e35175b8d94504c4b7c443d091451"
      "12a8bc8d447d98f424a2844aa3e22000",
  };
  std::string bytes;
  for (std::string_view hex = samples.at(index); !hex.empty(); hex.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  return bytes;
}

inline const std::string pdb_sample =
    "CRYST1   30.000   40.000   50.000  90.00  90.00  60.00 P 1           1\n"
    "ATOM      1  N   ALA A   1    -111.000-122.000-133.000  1.00  0.00      PROT N\n"
    "ATOM      2 CA   ALA A   1       1.000   2.000   3.000  1.00  0.00      PROT\n"
    "ATOM      3 1HB  ALA A   1       1.000   2.000   4.000\n"
    "ATOM      4  CA  NGLYB  -2       1.000   2.000   5.000\n"
    "ATOM      5  C5'  DA C  12A      1.000   2.000   6.000\n"
    "HETATM    6 CA    CA D9999       1.000   2.000   7.000\n"
    "ATOM  *****  OH2 TIP3WA000       1.000   2.000   8.000\n"
    "ATOM  *****  MW  TIP3WA000       1.000   2.000   9.000\n";

inline const std::string pqr_sample =
    "REMARK   1 charges\n"
    "ATOM      1  N   MET     1    -100.123-101.456-102.789 -0.3000 1.8500\n"
    "ATOM      2  CA  MET A1000     999.1231001.456-102.789  0.2100 2.2750\n"
    "HETATM10003 HH31NALA B  52A      1.000   2.000   3.000  0.1000 1.0000  H\n"
    "ATOM\t4 NA NA 7 0 -1e1 2 +1 2\n";

inline const std::string gro_sample =
    "Water, t= 0\n"
    "    2\n"
    "    1SOL     OW    1   0.126 -11.624-111.679  0.1227 -0.0580  0.0434\n"
    "    1SOL    HW1    2   0.19000   1.66100   1.74700\n"
    "   3.0 4.0 5.0 0 0 1.0 0 -1.0 2.0\n";

inline const std::string xyz_sample =
    "2\n"
    "energy=-1.5 Lattice=\"10 0 0 5 10 0 0 0 20\" Properties=id:I:1:species:S:1:pos:R:3 pbc=\"T T T\"\n"
    "1 CA 1.0 2.0 3.0\n"
    "2 8  1.5D+01 -2e-1 +3\n";

inline const std::string psf_sample =
    "PSF EXT\n\n       1 !NTITLE\n REMARKS\n\n       2 !NATOM\n"
    "       1 WAT      5        TIP3     OH2      OT      -0.834000       15.9994           0\n"
    "       2          5        TIP3     H1       HT       0.417000        3.0240           0\n"
    "\n       1 !NBOND: bonds\n       1       2\n";

}  // namespace traygrid::md
