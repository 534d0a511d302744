// Nearest images and near neighbours, in a cell of any shape that repeats along all, some or none of its
// edges.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md {

class Lattice {
 public:
  // Without a cell, nothing has images.
  explicit Lattice(const std::optional<Cell>& cell);

  // The step between images that makes `gap` shortest when it is added. It is exactly zero if none helps.
  Vector shift_for(const Vector& gap) const {
    return 4 * dot(gap, gap) <= width_ * width_ ? Vector{} : find_shift(gap);
  }
  double distance(const Position& one, const Position& other) const {
    const Vector gap = minus(to_vector(other), to_vector(one));
    return length(plus(gap, shift_for(gap)));
  }

  // The cell is reduced, and its edges are very long where it does not repeat.
  const Cell& cell() const { return cell_; }
  double width() const { return width_; }  // The least distance between opposite faces.
  Vector fractions(const Vector& place) const {
    return {dot(reciprocal_[0], place), dot(reciprocal_[1], place), dot(reciprocal_[2], place)};
  }
  Vector place(const Vector& fractions) const;

 private:
  Vector find_shift(const Vector& gap) const;

  Cell cell_;
  std::array<Vector, 3> reciprocal_;
  double width_;
};

// Sorts some atoms into boxes, and keeps the boxes in a hash table, so that empty space costs nothing.
class Neighbours {
 public:
  Neighbours(std::span<const Position> positions, std::span<const int> atoms, const Lattice& lattice,
             double reach);

  // Calls `visit(atom)` once for each atom whose nearest image is within reach of `point`.
  void for_each_near(const Position& point, const auto& visit) const {
    find_near(point, [&](int atom) {
      visit(atom);
      return false;
    });
  }
  bool has_near(const Position& point) const {
    return find_near(point, [](int /*atom*/) { return true; });
  }

 private:
  static constexpr std::uint64_t no_box = UINT64_MAX;
  using Box = std::array<std::int64_t, 3>;
  struct Entry {
    std::uint64_t box;
    Position position;
    int atom;
  };

  template <typename Test>
  bool find_near(const Position& point, const Test& is_enough) const {
    for (const std::uint64_t box : boxes_around(point)) {
      if (box == no_box) break;
      const std::size_t bucket = bucket_of(box);
      for (int i = starts_[bucket]; i < starts_[bucket + 1]; ++i) {
        const Entry& entry = entries_[i];
        if (entry.box == box && is_near(point, entry.position) && is_enough(entry.atom)) return true;
      }
    }
    return false;
  }
  bool is_near(const Position& one, const Position& other) const {
    const Vector gap = minus(to_vector(other), to_vector(one));
    const Vector nearest = plus(gap, lattice_.shift_for(gap));
    return dot(nearest, nearest) <= reach_ * reach_;
  }
  Box box_of(const Position& position) const;
  std::uint64_t number_of(const Box& box) const;
  std::size_t bucket_of(std::uint64_t box) const;
  std::array<std::uint64_t, 27> boxes_around(const Position& point) const;

  Lattice lattice_;
  double reach_;
  Box parts_{};
  std::vector<int> starts_;  // Of each bucket among the entries.
  std::vector<Entry> entries_;
};

// Counts the pairs of atoms that are too close to be real. In a large frame, it estimates that from a sample.
std::size_t count_clashes(std::span<const Position> positions, const std::optional<Cell>& cell);

}  // namespace traygrid::md
