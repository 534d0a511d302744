// Adds up terms on one slab: in batches on the device, and the batches in double precision.
#pragma once

#include "kernels/apps/md/fields/layout.hpp"
#include "kernels/apps/md/fields/sums/summation.hpp"
#include "kernels/devices/raw_vector.hpp"

namespace traygrid::md::fields {

class MultilevelSum;

class SlabSums {
 public:
  SlabSums(Summation& summation, const Layout& layout, int slab, int threads);

  // Those of `terms` that reach the slab: at their atoms' places in `frame`, or without one at their own
  // centres. Terms that have images must be equally wide. Several threads may call this at once.
  std::vector<PlacedTerm> place(std::span<const Term> terms, const PlacedFrame& frame = {}) const;
  void add(std::span<const PlacedTerm> terms);

  // This is the last call.
  RawVector<float> take();
  // Also begins the sums anew.
  void add_squares_to(std::span<double> squares);

  // These two take the place of all others where the layout has `shares_lattices`. What the first gives
  // serves every slab.
  MultilevelSum prepare_grid(std::span<const Term> terms) const;
  RawVector<float> take(const MultilevelSum& grid);

 private:
  bool is_coulomb() const { return layout_.law == Law::coulomb; }
  std::size_t batch_terms() const;
  float contact() const;
  PlacedTerm place_one(const Term& term, const Vector& center) const;
  Bounds reach_in_cells(const Lattice& lattice, double width) const;
  void flush();
  void sum_batch();
  double total(std::size_t point) const { return has_sums_ ? sums_[point] + values_[point] : values_[point]; }

  Summation& summation_;
  const Layout& layout_;
  int threads_;
  std::array<int, 3> middle_{};
  Patch patch_;
  RawVector<PlacedTerm> batch_;
  RawVector<float> values_;  // Of the last batch.
  RawVector<double> sums_;   // Of those before it, if there were any.
  bool has_sums_ = false;
};

}  // namespace traygrid::md::fields
