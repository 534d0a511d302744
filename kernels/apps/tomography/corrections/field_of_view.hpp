// An object may be wider than the detector. In a whole turn about an offset axis, opposite views then add up
// to a wider one. What is still cut off would give the slice a bright rim, unless the views are padded.
#pragma once

#include <span>
#include <vector>

#include "kernels/apps/tomography/center/center.hpp"

namespace traygrid::fbp {

// Whether the object passes each edge of the detector, in some views at least.
struct CutEdges {
  bool left = false;
  bool right = false;
};

CutEdges find_cut_edges(const Probes& probes);

// Whether the views go all the way round.
bool is_whole_turn(std::span<const double> angles);

// How many columns two opposite views cover together.
int stitched_columns(int columns, double center);

// Places views in wider ones, and fades each out across the columns that its opposite sees too, so that
// back-projection adds the two up. That needs no pairs of exactly opposite views.
class Stitching {
 public:
  Stitching(int columns, int wide_columns, double center);

  double wide_center() const { return wide_center_; }
  // Each column's factor. It adds up to 2 with its opposite's.
  const std::vector<float>& gains() const { return gains_; }

  // Each view's weight for back-projection, from its share of the whole turn.
  static std::vector<double> weights(std::span<const double> angles);

  // Both are [line][column].
  void widen(std::span<const float> lines, std::span<float> wide_lines) const;

 private:
  int wide_columns_;
  int offset_;  // Of the detector's first column in a wide view.
  double wide_center_;
  std::vector<float> gains_;
};

// Changes views so that filtering them gives what it would if their edges went on, and faded out over half
// the detector's width. The views keep their size, so back-projection costs no more.
class Padding {
 public:
  explicit Padding(int columns);

  // `lines` is [line][column].
  void apply(std::span<float> lines) const;

 private:
  std::vector<float> from_left_;  // What to subtract from each column for a left edge of 1.
  std::vector<float> from_right_;
};

}  // namespace traygrid::fbp
