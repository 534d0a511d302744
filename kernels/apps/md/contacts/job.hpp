// Reads the options of `contacts`, and works out which atoms may pair with which.
#pragma once

#include "kernels/apps/md/contacts/occupancy.hpp"
#include "kernels/formats/molecules/system.hpp"

namespace traygrid::md::contacts {

// This is one kind of pair: close contacts, or hydrogen bonds. Partners are sought around centres.
struct Pairing {
  bool is_of_hydrogen_bonds() const { return !hydrogens.empty(); }

  double cutoff = 0;
  std::vector<int> centres;
  std::vector<int> partners;
  // A pair of atoms that are both in both groups must be found once. So those come first among the partners,
  // and as centres they take only the partners after this place, which is -1 for the others.
  std::vector<int> own_places;
  std::vector<std::vector<int>> hydrogens;  // For hydrogen bonds, each centre is a donor and has some.
  std::vector<int> selves;                  // A donor has this place among the acceptors, or -1.
  double most_cosine = 0;                   // The cosine of the angle at the hydrogen must be less than this.
};

enum Side : std::uint8_t { in_first = 1, in_second = 2 };

// Apart from `pairings` and `bonded`, each list has an entry for each atom of a frame.
struct Setup {
  std::span<const int> bonded_to(int atom) const {
    return std::span(bonded).subspan(bonds_begin[atom], bonds_begin[atom + 1] - bonds_begin[atom]);
  }

  std::vector<Pairing> pairings;
  std::vector<std::uint8_t> sides;
  std::vector<int> owners;  // Two atoms of one owner make no pair.
  std::vector<int> rows;    // These say to which residue's occupancy an atom adds.
  std::vector<int> bonds_begin;
  std::vector<int> bonded;  // It is empty unless bonded atoms make no pair.
  std::uint64_t row_count = 0;
  bool is_one_group = true;
};

struct Job {
  System system;
  Setup setup;
  Labels labels;
};

tg::Description describe_contacts();
Job read_job(const Params& params, const Files& inputs);

}  // namespace traygrid::md::contacts
