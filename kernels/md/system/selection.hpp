// Atom selections, as users of VMD and MDAnalysis type them: "protein and name CA and not resid 1-10".
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/md/system/structure.hpp"

namespace traygrid::md {

// Indices of atoms, from 0, in rising order.
using Selection = std::vector<int>;

// Throws bad_input if `text` is not a selection, or if it matches no atom.
Selection select_atoms(const Structure& structure, std::string_view text);

// The selected ones of `values`, which has one for each atom.
template <typename Value>
std::vector<Value> gather(const std::vector<Value>& values, std::span<const int> selection) {
  std::vector<Value> selected;
  selected.reserve(selection.size());
  for (const int atom : selection) selected.push_back(values.at(static_cast<std::size_t>(atom)));
  return selected;
}

}  // namespace traygrid::md
