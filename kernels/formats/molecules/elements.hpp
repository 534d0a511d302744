// The periodic table. An element is its atomic number; 0 stands for an unknown one, or a site without mass.
#pragma once

#include <string_view>

namespace traygrid::md {

constexpr int last_element = 118;
constexpr double lightest_atom = 0.9;  // In daltons. A Drude particle or a lone pair weighs less.

std::string_view element_symbol(int element);  // "Na"; "X" for 0.
double element_mass(int element);              // The standard atomic weight, in daltons.

// By its symbol, in any case; 0 if there is none such.
int find_element(std::string_view symbol);

// From the names that force fields use: CA is carbon in ALA, but calcium in a residue CA, and 1HH3 is
// hydrogen.
int guess_element(std::string_view atom_name, std::string_view residue_name);
// Whether the names are those of a site that is no atom, and has no mass of its own.
bool is_dummy(std::string_view atom_name, std::string_view residue_name);
// By the mass, in daltons, if that is an element's; otherwise by the names.
int guess_element(std::string_view atom_name, std::string_view residue_name, double mass);

}  // namespace traygrid::md
