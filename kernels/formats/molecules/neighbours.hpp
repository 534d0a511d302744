// The neighbour search of all molecular apps. Atoms are sorted into cubic boxes, together with those of their
// periodic images that can matter. So whoever searches, on the host or on a GPU, needs only plain distances.
#pragma once

#include <span>
#include <vector>

#include "kernels/formats/molecules/boxes.h"
#include "kernels/formats/molecules/lattice.hpp"

namespace traygrid::md {

class Neighbours {
 public:
  // This one serves points in the cell, as `Lattice::wrapped` gives them. It has every image that is within
  // `reach` of one, or only the nearer ones if that is more than one and a half cells.
  Neighbours(std::span<const Position> positions, std::span<const int> atoms, const Lattice& lattice,
             double reach);
  // This one serves the points of a `region`, wherever that lies. Narrow boxes rule out more atoms, but make
  // for more and shorter stretches.
  Neighbours(std::span<const Position> positions, std::span<const int> atoms, const Lattice& lattice,
             double reach, const Bounds& region, double box_width);

  // Calls `visit(stretch)` with spans of `all()`. Between them they hold once each neighbour that is within
  // reach of the box from `low` to `high`, and others that are not.
  void for_each_stretch(const Position& low, const Position& high, const auto& visit) const {
    find_stretch(low, high, [&](std::span<const Neighbour> stretch) {
      visit(stretch);
      return false;
    });
  }
  // Calls `visit(neighbour)` for each that is within reach of `point`.
  void for_each_near(const Vector& point, const auto& visit) const {
    for_each_stretch(to_position(point), to_position(point), [&](std::span<const Neighbour> stretch) {
      for (const Neighbour& neighbour : stretch) {
        if (is_near(point, neighbour)) visit(neighbour);
      }
    });
  }
  bool has_near(const Vector& point) const;

  // Those of one box stand together, in the order in which the atoms were given.
  std::span<const Neighbour> all() const { return neighbours_; }
  const Boxes& boxes() const { return boxes_; }
  // Says where the neighbours of each box begin, and where those of the last end.
  std::span<const int> starts() const { return starts_; }

 private:
  struct Range {
    int first;
    int count;
  };

  void sort(const std::vector<Neighbour>& unsorted, double box_width);
  int box_of(const BoxAxis& axis, float coordinate) const {
    return static_cast<int>(
        std::clamp((coordinate - axis.low) * boxes_.scale, 0.0F, static_cast<float>(axis.last)));
  }
  Range range_of(const BoxAxis& axis, float low, float high) const {
    const int first = box_of(axis, low - boxes_.reach);
    return {first, std::min(box_of(axis, high + boxes_.reach) - first + 1, axis.size)};
  }
  bool is_near(const Vector& point, const Neighbour& neighbour) const {
    const Vector gap = minus({neighbour.x, neighbour.y, neighbour.z}, point);
    return dot(gap, gap) <= reach_ * reach_;
  }
  bool find_stretch(const Position& low, const Position& high, const auto& is_enough) const {
    Range along = range_of(boxes_.x, low[0], high[0]);
    const Range rows = range_of(boxes_.y, low[1], high[1]);
    const Range layers = range_of(boxes_.z, low[2], high[2]);
    along.first &= boxes_.x.mask;
    if (along.first + along.count > boxes_.x.size) along = {0, boxes_.x.size};
    for (int layer = layers.first; layer < layers.first + layers.count; ++layer) {
      for (int row = rows.first; row < rows.first + rows.count; ++row) {
        const int box = place_of(along.first, row, layer);
        if (is_enough(all().subspan(starts_[box], starts_[box + along.count] - starts_[box]))) return true;
      }
    }
    return false;
  }
  int place_of(int column, int row, int layer) const {
    const auto& [x, y, z, scale, reach] = boxes_;
    return ((layer & z.mask) * y.size + (row & y.mask)) * x.size + (column & x.mask);
  }

  double reach_;
  Boxes boxes_{};
  std::vector<int> starts_;
  std::vector<Neighbour> neighbours_;
};

// Counts the pairs of atoms that are too close to be real. In a large frame, it estimates that from a sample.
// If each atom's residue is given, pairs within one do not count, for a virtual site or a Drude particle is
// that close to its atom.
std::size_t count_clashes(std::span<const Position> positions, const std::optional<Cell>& cell,
                          std::span<const int> residues = {});

}  // namespace traygrid::md
