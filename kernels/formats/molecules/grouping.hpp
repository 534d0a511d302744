// Finds which atoms belong together: those that are bonded, or stay in touch, in frames from all over a run.
// It keeps one link for each joining of two groups, so that the links of a group form a tree.
#pragma once

#include <span>

#include "kernels/formats/molecules/lattice.hpp"
#include "kernels/formats/molecules/run.hpp"
#include "kernels/formats/molecules/selection.hpp"

namespace traygrid::md {

struct Sample {
  static Sample of(const Scene& scene) {
    return {
        {.cell = scene.cell}, {scene.need_positions().begin(), scene.positions.end()}, Lattice(scene.cell)};
  }

  Frame frame;
  std::vector<Position> positions;
  Lattice lattice;
};

// Up to 32 frames, evenly spaced from the first to the last; fewer of a large system.
std::vector<Sample> take_samples(const Files& inputs, const Run& run);

class Grouping {
 public:
  // Both must outlive it.
  Grouping(const Structure& structure, std::span<const Sample> samples);

  void link(const Bond& atoms);
  // Each links only the given atoms. They are called in this order, from the firmest kind of link down.
  void link_bonds(const Selection& atoms);
  void link_chains(const Selection& atoms);  // Proteins and nucleic acids that form a complex.
  void link_contacts(const Selection& atoms);

  // The same number for all atoms of a group: the index of its first.
  int group_of(int atom);
  const std::vector<Bond>& links() const { return links_; }

 private:
  struct Candidate {
    Bond atoms;
    float longest;  // Of their distances in the samples.
    bool crosses;   // In some sample, a face of the cell is between them.
  };

  std::optional<Candidate> judge(const Bond& atoms, double limit);
  void for_each_pair(const Selection& atoms, double reach, const auto& visit);
  void offer(const Bond& atoms, double limit);
  void offer_coarse_bonds(const Selection& atoms);
  void link_waiting();
  bool are_one_group(const Selection& atoms);

  const Structure& structure_;
  std::span<const Sample> samples_;
  std::vector<int> leaders_;
  std::vector<Bond> links_;
  std::vector<Candidate> waiting_;
};

// For each atom the number of its molecule, from 0.
std::vector<int> find_molecules(const Scene& scene);

// The selected atoms and those through which they may be linked: the rest of their residues, all proteins and
// nucleic acids, and what the topology's bonds reach.
Selection with_their_molecules(const Structure& structure, const Selection& selection);

}  // namespace traygrid::md
