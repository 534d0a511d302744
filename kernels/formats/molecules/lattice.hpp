// Nearest images, in a cell of any shape that repeats along all, some or none of its edges.
#pragma once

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
  bool repeats_along(int axis) const;

  // Gives the image of `point` that lies in the cell.
  Vector wrapped(const Vector& point) const;
  // Gives the fractions between which lie the nearest images within `reach` of all points in the cell.
  Bounds fractions_near_cell(double reach) const;

 private:
  Vector find_shift(const Vector& gap) const;

  Cell cell_;
  std::array<Vector, 3> reciprocal_;
  double width_;
  Vector first_fractions_{};  // The cell begins here. Where it does not repeat, it is centred on the origin.
};

}  // namespace traygrid::md
