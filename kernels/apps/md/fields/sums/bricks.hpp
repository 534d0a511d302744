// Cuts a patch into bricks, and finds the Gaussian terms that reach each.
//
// A brick is where three slices of the patch cross, one across each axis. A slice has a bit for each term
// that reaches it, so that a brick need only try the terms that all three have.
#pragma once

#include <vector>

#include "kernels/apps/md/fields/sums/summation.hpp"

namespace traygrid::md::fields {

constexpr int brick_side = 16;  // Planes and rows.
constexpr int brick_columns = 32;

class Bricks {
 public:
  // The terms must outlive this.
  Bricks(std::span<const PlacedTerm> terms, const Patch& patch, int threads);

  // They are numbered from the heaviest, so that threads which take them in turn end together.
  int count() const { return static_cast<int>(bricks_.size()); }
  Patch place(int brick) const;
  // In their given order.
  std::vector<PlacedTerm> terms_of(int brick) const;

 private:
  struct Crossing {
    std::array<std::size_t, 3> slices{};
    std::int64_t candidates = 0;  // The terms that reach all three.
  };

  void mark_terms(int threads);
  void sort_by_work(int threads);
  std::uint64_t common_marks(const Crossing& brick, std::size_t word) const;

  std::span<const PlacedTerm> terms_;
  std::size_t words_;
  std::vector<Patch> slices_;
  std::vector<std::uint64_t> marks_;  // [word][slice]
  std::vector<Crossing> bricks_;
};

}  // namespace traygrid::md::fields
