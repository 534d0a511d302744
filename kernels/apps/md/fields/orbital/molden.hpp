// Reads the atoms, the Gaussian basis and the orbitals of a Molden file, with its numbers as they stand.
// Everything here is in atomic units.
#pragma once

#include <string>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::md::fields {

constexpr int highest_degree = 5;  // h

struct Center {
  Vector position{};
  int element = 0;
  double charge = 0;  // Less than the element's under a pseudopotential, and 0 for a ghost.
};

struct Primitive {
  double exponent = 0;
  double coefficient = 0;
};

struct Shell {
  int functions() const { return pure ? 2 * degree + 1 : (degree + 1) * (degree + 2) / 2; }

  int center = 0;
  int degree = 0;     // 0 for s, 1 for p, and so on.
  bool pure = false;  // Otherwise Cartesian, as s and p always are.
  std::vector<Primitive> primitives;
};

struct Coefficient {
  int function = 0;  // From 0, through the shells in their order.
  double value = 0;
};

struct Orbital {
  double energy = 0;
  double occupation = 0;
  bool beta = false;
  std::vector<Coefficient> coefficients;  // The rest are zero.
};

struct Molden {
  int functions() const;

  std::string name;  // The file's.
  std::vector<Center> centers;
  std::vector<Shell> shells;
  std::vector<Orbital> orbitals;
  bool is_cut_short = false;  // If so, the orbital in which it ends is left out.
  std::vector<std::string> warnings;
};

// There is at least one of each, and every index is in range. Throws bad_input, naming the file and line.
Molden read_molden(const Files& files, const std::string& name);

}  // namespace traygrid::md::fields
