// What the fields share that have one term for each atom.
#pragma once

#include "kernels/apps/md/fields/field.hpp"

namespace traygrid::md::fields {

constexpr double potential_spacing = 1;
constexpr double potential_padding = 10;

// A file of several models stands for its first, unless the user asks for more.
// The warning of that ends with `way_out` and the file's name.
System read_frames(const Params& params, const Files& inputs,
                   std::string_view way_out = "for their mean, add --trajectory");

// Gives `field` a term for each selected atom, with the weight and width that `term_of` says.
void add_atoms(Field& field, System& system, const Params& params, const Files& inputs,
               Placing::Images images, const std::function<Term(const Atom&)>& term_of);

// Does so with the atoms' charges, and gives their sum as the figure "charge".
void add_charges(Field& field, System& system, const Params& params, const Files& inputs);

// Gives the app's `own` options, and those that all these fields have. The first of its own is a structure,
// which --trajectory then follows, or a trajectory, which --topology follows.
std::vector<tg::Option> options_of(std::vector<tg::Option> own, const std::vector<tg::Option>& grid,
                                   const std::string& formats);

}  // namespace traygrid::md::fields
