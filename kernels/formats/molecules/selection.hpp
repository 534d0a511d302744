// Atom selections, as users of VMD and MDAnalysis type them: "protein and name CA and not resid 1-10".
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {

// Indices of atoms, from 0, in rising order.
using Selection = std::vector<int>;

// For each atom, whether it is selected.
using Mask = std::vector<std::uint8_t>;

// A structure's atoms where one frame has them.
struct Scene {
  static Scene of(const Structure& structure) { return {structure, structure.positions, structure.cell}; }
  std::span<const Position> need_positions() const;  // Throws bad_input if there are none.

  const Structure& structure;
  std::span<const Position> positions;
  std::optional<Cell> cell;
};

// Throws bad_input if `text` is not a selection.
Mask match_atoms(const Scene& scene, std::string_view text);
// Also throws if it matches no atom.
Selection select_atoms(const Scene& scene, std::string_view text);
inline Selection select_atoms(const Structure& structure, std::string_view text) {
  return select_atoms(Scene::of(structure), text);
}

// Whether it may match other atoms in another frame.
bool depends_on_positions(std::string_view text);

Selection indices_of(const Mask& mask);
Selection atoms_where(const Structure& structure, bool (*is_wanted)(const Atom&));

// The selected ones of `values`, which has one for each atom.
template <typename Value>
std::vector<Value> gather(const std::vector<Value>& values, std::span<const int> selection) {
  std::vector<Value> selected;
  selected.reserve(selection.size());
  for (const int atom : selection) selected.push_back(values.at(static_cast<std::size_t>(atom)));
  return selected;
}

}  // namespace traygrid::md
