// Small molecular systems, and a periodic cell to wrap them into.
#pragma once

#include <fmt/core.h>

#include <random>

#include "kernels/formats/molecules/lattice.hpp"
#include "tests/kernels/md/samples.hpp"

namespace traygrid::md {

struct Named {
  std::string residue;
  std::string name;
  bool begins_residue;
  Position position;
};

// In a cube of `edge` Å.
inline std::string gro_of(const std::vector<Named>& atoms, double edge) {
  std::string text = fmt::format("\n{}\n", atoms.size());
  int residue = 0;
  for (const Named& atom : atoms) {
    if (atom.begins_residue) ++residue;
    const auto [x, y, z] = scaled(to_vector(atom.position), 0.1);
    text +=
        fmt::format("{:5}{:5}{:>5}    1{:8.3f}{:8.3f}{:8.3f}\n", residue, atom.residue, atom.name, x, y, z);
  }
  return text + fmt::format("{0} {0} {0}\n", edge / 10);
}

inline std::vector<Named> waters(const Positions& oxygens) {
  std::vector<Named> atoms;
  for (const auto [x, y, z] : oxygens) {
    atoms.insert(atoms.end(), {{"SOL", "OW", true, {x, y, z}},
                               {"SOL", "HW1", false, {x + 1, y, z}},
                               {"SOL", "HW2", false, {x - 0.3F, y, z + 0.9F}}});
  }
  return atoms;
}

inline std::vector<Named> alpha_carbons(const Positions& positions) {
  std::vector<Named> atoms;
  atoms.reserve(positions.size());
  for (const Position& position : positions) atoms.push_back({"ALA", "CA", true, position});
  return atoms;
}

// The α carbons of two parallel helices of 20 residues, which come no closer than `gap`.
inline Positions two_helices(float gap) {
  Positions positions;
  for (const double axis : {0.0, gap + 4.6}) {
    for (int i = 0; i < 20; ++i)
      positions.push_back(to_position({axis + 2.3 * std::cos(1.75 * i), 2.3 * std::sin(1.75 * i), 1.5 * i}));
  }
  return positions;
}

constexpr std::array<double, 6> slanted_cell_numbers{60, 80, 60, 90, 100, 60};  // As in a DCD file.
inline const Cell slanted_cell = Cell::from_shape({60, 60, 60}, {100, 90, 80}).value();

// Puts each atom into that cell.
inline std::vector<Positions> wrapped(std::vector<Positions> frames) {
  const Lattice lattice(slanted_cell);
  for (Positions& frame : frames) {
    for (Position& position : frame) {
      Vector fractions = lattice.fractions(to_vector(position));
      for (double& fraction : fractions) fraction -= std::floor(fraction);
      position = to_position(lattice.place(fractions));
    }
  }
  return frames;
}

inline std::string xyz_of(const std::vector<Positions>& frames) {
  std::string text;
  for (const Positions& frame : frames) {
    text += fmt::format("{}\n\n", frame.size());
    for (const auto [x, y, z] : frame) text += fmt::format("C {} {} {}\n", x, y, z);
  }
  return text;
}

inline std::vector<Positions> gas(int frames, int atoms, float width) {
  std::mt19937 random(atoms);
  const auto draw = [&] { return static_cast<float>(random() % 100'000) * width / 100'000; };
  std::vector<Positions> all(frames, Positions(atoms));
  for (Positions& frame : all) std::ranges::generate(frame, [&] { return Position{draw(), draw(), draw()}; });
  return all;
}

// Two helices, and after them a ligand of two atoms that the file has put `step` along x from its site.
inline std::vector<Named> bound_ligand(float step) {
  std::vector<Named> atoms = alpha_carbons(two_helices(4));
  atoms.push_back({"LIG", "C1", true, {14 + step, 1, 10}});
  atoms.push_back({"LIG", "C2", false, {15.5F + step, 1, 10}});
  return atoms;
}

}  // namespace traygrid::md
