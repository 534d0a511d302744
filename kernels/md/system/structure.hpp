// What a file says of its atoms, and where they are in its first frame.
#pragma once

#include <string>
#include <vector>

#include "kernels/files.hpp"
#include "kernels/md/system/cell.hpp"

namespace traygrid::md {

constexpr int most_atoms = 20'000'000;

// What the format lacks is empty or 0.
struct Atom {
  std::string name;
  std::string residue_name;
  std::string chain;
  std::string segment;
  std::string type;        // The force field's; only PSF gives it.
  char alternative = ' ';  // Marks one of several locations in a PDB file.
  int residue_number = 0;
  int element = 0;    // As given, or else guessed from the names.
  double mass = 0;    // In daltons: as given, or else the element's.
  double charge = 0;  // In e.
  double radius = 0;  // In Å; only PQR gives it.
};

struct Structure {
  std::string name;  // The file's.
  std::vector<Atom> atoms;
  std::vector<Position> positions;  // None in a PSF file.
  bool has_names = true;            // Not if it stands in for the topology of a lone DCD or XTC file.
  bool has_charges = false;         // Partial charges, as in PQR and PSF.
  std::vector<std::string> warnings;
};

// Reads PDB, PQR, GRO, XYZ or PSF; of DCD and XTC, nameless atoms. Throws bad_input, naming the file and
// line.
Structure read_structure(const Files& files, const std::string& name);

}  // namespace traygrid::md
