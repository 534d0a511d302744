// Finds, in one frame, the neighbours of each of many atoms.
#pragma once

#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md {

// These are the neighbours of some centres, as their places in `Neighbours::all()`.
struct Found {
  struct Range {
    int begin;
    int end;
  };

  std::span<const int> of(std::size_t centre) const {
    return std::span(places).subspan(ranges[centre].begin, ranges[centre].end - ranges[centre].begin);
  }

  std::vector<Range> ranges;  // Each centre has one.
  std::vector<int> places;
};

struct Search {
  Search(const std::vector<Position>& positions, std::span<const int> centre_atoms,
         std::span<const int> partner_atoms, const Lattice& lattice, double reach);

  // Searches around some of `centres`, on the caller's thread.
  // If there are `selves`, each has a partner's place there, or -1, and leaves that partner out.
  Found find(std::span<const Neighbour> some, std::span<const int> selves = {}) const;

  Neighbours neighbours;  // The `atom` of each is its place among the partners.
  // These are in the cell. Each finds only the partners whose place is after its `atom`, which is -1 at
  // first.
  std::vector<Neighbour> centres;

  // The neighbours stand here once more, in columns that are padded for vector instructions.
  static constexpr std::size_t padding = 16;
  std::vector<float> xs, ys, zs;
  std::vector<int> partners;
};

}  // namespace traygrid::md
