// What a file says of its atoms, and where they are in its first frame.
#pragma once

#include <string>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::md {

constexpr int most_atoms = 20'000'000;

// A bead stands for several atoms. A dummy is a site without an atom, such as the fourth of TIP4P water.
enum class Site : std::uint8_t { atom, bead, dummy };
enum class Kind : std::uint8_t { other, protein, nucleic, water, ion };

using Bond = std::array<int, 2>;  // Indices of atoms, from 0.

// What the format lacks is empty or 0.
struct Atom {
  std::string name;
  std::string residue_name;
  std::string chain;
  std::string segment;
  std::string type;        // The force field's.
  char alternative = ' ';  // Marks one of several locations in a PDB file.
  int residue_number = 0;
  int element = 0;       // As given, or else guessed from the names.
  double mass = 0;       // In daltons: as given, or else the element's.
  double charge = 0;     // In e.
  double radius = 0;     // In Å; only PQR gives it.
  char insertion = ' ';  // The code after a residue's number, as in 100A.
  float occupancy = 0;
  float beta = 0;          // The temperature factor.
  bool is_hetero = false;  // It has a HETATM record in a PDB or mmCIF file.

  // No reader sets these: `read_structure` finds them.
  int residue = 0;          // Counts the residues from 0.
  Kind kind = Kind::other;  // Of its residue.
  Site site = Site::atom;
};

inline bool is_polymer(const Atom& atom) { return atom.kind == Kind::protein || atom.kind == Kind::nucleic; }
inline bool lacks_mass(const Atom& atom) { return atom.mass == 0 && atom.site != Site::dummy; }

struct Structure {
  std::string name;  // The file's.
  std::vector<Atom> atoms;
  std::vector<Position> positions;  // None in a PSF or prmtop file.
  bool has_names = true;            // Not if it stands in for the topology of a lone DCD or XTC file.
  bool has_charges = false;         // Partial charges, as in PQR and PSF.
  std::vector<std::string> warnings;
  bool has_masses = false;   // Then the reader has set masses and elements, and none is guessed from a name.
  std::vector<Bond> bonds;   // All of them, or none.
  std::optional<Cell> cell;  // Of `positions`.
  // The file is a measured structure. Its cell is that of a crystal or a map, into which nothing was wrapped.
  bool is_experimental = false;
};

// Finds the residues and their kinds, and the elements and masses that the file does not give.
void complete_atoms(Structure& structure);

// Reads any format; of a binary one, nameless atoms. Throws bad_input, naming the file and
// line.
Structure read_structure(const Files& files, const std::string& name);

}  // namespace traygrid::md
