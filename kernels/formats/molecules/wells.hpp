// The Lennard-Jones parameters of atoms.
#pragma once

#include <string>
#include <vector>

#include "kernels/kit/files.hpp"

namespace traygrid::md {

// Two atoms have the energy ε ((R / r)¹² - 2 (R / r)⁶), where ε is the geometric mean of their depths, and R
// the sum of their radii.
struct Well {
  bool operator==(const Well&) const = default;

  double depth = 0;   // In kcal/mol.
  double radius = 0;  // In Å. CHARMM calls it Rmin/2, and AMBER R*.
};

// Gives one for each atom, or none if the file lacks the tables.
std::vector<Well> read_prmtop_wells(const Files& files, const std::string& name);

}  // namespace traygrid::md
