// Finds the pairs in frames. The device lists the atoms that are within reach or all but so, and the host
// judges the doubtful ones in double precision. So every device finds the very same pairs.
#pragma once

#include "kernels/apps/md/contacts/job.hpp"
#include "kernels/apps/md/shared/search.hpp"
#include "kernels/formats/molecules/trajectory.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md::contacts {

struct SearchedFrame {
  SearchedFrame(const Setup& setup, const Frame& frame, std::vector<Position> all_positions);

  std::uint64_t number;
  std::vector<Position> positions;
  Lattice lattice;
  std::vector<Search> searches;  // Each pairing has one.
};

// This is about the number of partners that a centre has in a protein or in water.
double usual_partners(const Pairing& pairing);

// It gets a frame's place among those given, and some of its tallies.
using TakeTallies = std::function<void(std::size_t frame, std::span<const Tally> tallies)>;

// Hands over the tallies for one of the pairings, in the order of the frames. If `list_file` is not empty, it
// appends a line for each pair to that.
void find_pairs(tg::Pack& pack, const Setup& setup, std::size_t pairing,
                std::span<const SearchedFrame> frames, const std::string& list_file, const TakeTallies& take);

}  // namespace traygrid::md::contacts
