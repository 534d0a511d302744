// Small files of AMBER, LAMMPS, GROMACS and the Protein Data Bank, for the tests and as seeds for fuzzing.
#pragma once

#include "tests/kernels/md/samples.hpp"

namespace traygrid::md {

template <typename Number>
std::string big_endian(std::initializer_list<Number> numbers) {
  std::string bytes;
  for (const Number number : numbers) {
    const std::string stored = bytes_of(std::span(&number, 1));
    bytes.append(stored.rbegin(), stored.rend());
  }
  return bytes;
}

// Two atoms with velocities, in a slanted cell. The first is at x = `time` nm.
template <typename Real>
std::string trr_frame(Real time, bool has_positions = true) {
  constexpr int real = sizeof(Real);
  return big_endian({1993, 13, 12}) + "GMX_trn_file" +
         big_endian({0, 0, 9 * real, 0, 0, 0, 0, has_positions ? 6 * real : 0, 6 * real, 0, 2, 100, 0}) +
         big_endian<Real>({time, 0, 3, 0, 0, 1, 4, 0, 0, 0, 5}) +
         (has_positions ? big_endian<Real>({time, 0.5, 0.25, 1, 2, 3}) : "") +
         big_endian<Real>({9, 9, 9, 9, 9, 9});
}

// Two atoms, with a scale factor of 2. In frame n the first is at x = 2 n, and the cell's first edge is 20 +
// n.
inline std::string netcdf_sample(int version, int frames) {
  const auto wide = [](bool is_wide, int number) {
    return is_wide ? big_endian({0, number}) : big_endian({number});
  };
  const auto count = [&](int number) { return wide(version == 5, number); };
  const auto text = [&](std::string letters) {
    const std::string size = count(static_cast<int>(letters.size()));
    letters.resize((letters.size() + 3) / 4 * 4);
    return size + letters;
  };
  const auto list = [&](int tag, int size) { return big_endian({tag}) + count(size); };
  const auto variable = [&](const char* name, std::initializer_list<int> dimensions,
                            const std::string& attributes, int type, int bytes, int offset) {
    std::string entry = text(name) + count(static_cast<int>(dimensions.size()));
    for (const int dimension : dimensions) entry += count(dimension);
    return entry + attributes + big_endian({type}) + count(bytes) + wide(version > 1, offset);
  };
  constexpr int start = 800;
  const std::string none = list(0, 0);
  const std::string scale = list(12, 2) + text("units") + big_endian({2}) + text("angstrom") +
                            text("scale_factor") + big_endian({5}) + count(1) + big_endian({2.0F});
  std::string file = std::string("CDF") + static_cast<char>(version) + count(frames) + list(10, 3) +
                     text("frame") + count(0) + text("atom") + count(2) + text("spatial") + count(3) + none +
                     list(11, 5) + variable("time", {0}, none, 5, 4, start) +
                     variable("coordinates", {0, 1, 2}, scale, 5, 24, start + 4) +
                     variable("cell_lengths", {0, 2}, none, 6, 24, start + 28) +
                     variable("cell_angles", {0, 2}, none, 6, 24, start + 52) +
                     variable("id", {0, 1}, none, 4, 8, start + 76);
  file.resize(start);
  for (int frame = 0; frame < frames; ++frame) {
    const auto n = static_cast<float>(frame);
    file += big_endian<float>({10 * n, n, 1, 2, 3, 4, 5}) + big_endian<double>({20 + n, 30, 40, 90, 90, 60}) +
            big_endian({1, 2});
  }
  return file;
}

inline const std::string prmtop_sample = R"(%VERSION  VERSION_STAMP = V0001.000
%FLAG TITLE
%FORMAT(20a4)

%FLAG POINTERS
%FORMAT(10I8)
       4       3       2       0       0       0       0       0       0       0
       0       2       0
%FLAG ATOM_NAME
%FORMAT(20a4)
Na+ O   HW11HW12
%FLAG CHARGE
%COMMENT These touch.
%FORMAT(3E15.8)
 1.82223000E+01-1.51973982E+01 7.59869910E+00
 7.59869910E+00
%FLAG MASS
%FORMAT(5E16.8)
  2.29900000E+01  1.19680000E+01  3.02400000E+00  3.02400000E+00
%FLAG RESIDUE_LABEL
%FORMAT(20a4)
Na+ WAT
%FLAG RESIDUE_POINTER
%FORMAT(10I8)
       1       2
%FLAG BONDS_INC_HYDROGEN
%FORMAT(10I8)
       3       6       1       3       9       1
%FLAG BONDS_WITHOUT_HYDROGEN
%FORMAT(10I8)

%FLAG AMBER_ATOM_TYPE
%FORMAT(20a4)
Na+ OW  HW  HW
)";

// The box begins at (-5, 0, 1), and has the edges (10, 0, 0), (2, 20, 0) and (-1, -3, 30).
inline std::string dump_frame(const std::string& columns, const std::string& atoms, int step = 0) {
  return "ITEM: TIMESTEP\n" + std::to_string(step) +
         "\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS xy xz yz pp pp fm\n-6 7 2\n-3 20 -1\n1 31 -3\nITEM: "
         "ATOMS " +
         columns + "\n" + atoms;
}

inline std::string data_sample(const std::string& atoms) {
  return "Water, with 9 atoms\n\n3 atoms\n2 bonds\n2 atom types\n1 bond types\n-5 5 xlo xhi\n0 20 ylo yhi\n"
         "0 30 zlo zhi\n2 0 0 xy xz yz\n\nMasses\n\n1 15.9994 # OW\n2 1.008\n\nPair Coeffs # lj/cut\n\n1 0.1 "
         "3\n2 0 0\n\n" +
         atoms + "\nVelocities\n\n5 0 0 0\n7 0 0 0\n20 0 0 0\n\nBonds\n\n1 1 5 7\n2 1 20 5\n";
}

inline const std::string full_atoms =
    "Atoms # full\n\n20 4 2 0.4 7 8 9 0 1 0\n5 4 1 -0.8 1 2 3 0 0 0\n7 4 2 0.4 4 5 6 0 0 0 # H\n";

inline const std::string mmcif_sample = R"(data_1ABC
_struct.title
;A title with
loop_ and _atom_site.id in it
;
_exptl.method 'SOLUTION NMR'
_cell.length_a 10.0(2)
_cell.length_b 20
_cell.length_c 30
_cell.angle_alpha 90
_cell.angle_beta 100
_cell.angle_gamma 90
loop_
_atom_site.type_symbol
_atom_site.label_atom_id
_atom_site.label_alt_id
_atom_site.label_comp_id
_atom_site.label_asym_id
_atom_site.label_seq_id
_atom_site.pdbx_PDB_ins_code
_atom_site.Cartn_x
_atom_site.Cartn_y
_atom_site.Cartn_z
_atom_site.auth_seq_id
_atom_site.auth_asym_id
_atom_site.pdbx_PDB_model_num
O "O5'" B DA A 1 C 1 2 3 100 AAA 1
CA CA . CA B . ? 4 5 6 301 X 1 # A comment.
O 'O5'' B DA A 1 C
7 8 9 100 AAA 2
CA CA . CA B . ? 10 11 12 301 X 2
#
)";

}  // namespace traygrid::md
