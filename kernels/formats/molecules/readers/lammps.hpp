// What LAMMPS's dump and data files share.
#pragma once

#include "kernels/formats/molecules/readers/atom_ids.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {

struct LammpsBox {
  Vector along_edges(const Vector& times) const {
    return plus(plus(scaled(edges[0], times[0]), scaled(edges[1], times[1])), scaled(edges[2], times[2]));
  }

  Vector origin{};
  std::array<Vector, 3> edges{};
};

inline std::int64_t read_whole_number(const TextLines& lines, std::string_view word,
                                      std::string_view meaning) {
  if (const auto number = parse<std::int64_t>(word)) return *number;
  return std::llround(read_number(lines, word, meaning));
}

inline int read_molecule(const TextLines& lines, std::string_view word) {
  return static_cast<int>(read_number(lines, word, "the molecule's id"));
}

// Sorts the frame's positions and atoms, and `ids` too.
inline void sort_lammps_atoms(const TextLines& lines, TextFrame& frame, std::vector<std::int64_t>& ids) {
  const auto order = order_by_id(ids);
  if (!order) throw bad_line(lines, "two of the atoms above have the same id");
  frame.positions = gather(frame.positions, *order);
  if (!frame.atoms.empty()) frame.atoms = gather(frame.atoms, *order);
  ids = gather(ids, *order);
}

}  // namespace traygrid::md
