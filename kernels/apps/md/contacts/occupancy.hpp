// Keeps count of how often two residues are in touch.
#pragma once

#include "kernels/formats/molecules/system.hpp"

namespace traygrid::md::contacts {

// The residues are known by their rows among the labels.
struct Tally {
  int first = 0;
  int second = 0;
  std::uint64_t frames = 0;  // In so many, they have at least one pair of atoms.
  std::uint64_t pairs = 0;
};

class Tallies {
 public:
  // Takes some tallies of one frame. The frames come in order, and a pair of residues may come several times.
  void add_to_frame(std::uint64_t frame, std::span<const Tally> tallies);
  void add(std::span<const Tally> tallies);
  std::vector<Tally> sorted() const;

 private:
  struct Entry {
    int second;
    std::uint64_t frames = 0;
    std::uint64_t pairs = 0;
    std::uint64_t last_frame = UINT64_MAX;
  };

  Entry& entry_of(const Tally& tally);

  std::vector<std::vector<Entry>> rows_;  // Each first residue has its entries, in the order of the second.
};

struct Labels {
  struct Row {
    std::string cells;
    std::string further_cells;
  };

  std::string further_header;
  std::vector<Row> rows;
};

// Finds the row of each of the `atoms`. In a liquid any two molecules meet sooner or later, and the table
// would keep growing. So where there are many, those of one name share a row, and the system gets a warning.
Labels label_residues(System& system, const Selection& atoms, std::vector<int>& rows);

std::string occupancy_table(const Labels& labels, std::span<const Tally> tallies, std::uint64_t frames);

}  // namespace traygrid::md::contacts
