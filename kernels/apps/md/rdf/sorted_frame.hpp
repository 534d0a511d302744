// Cell lists. A frame's atoms are sorted into columns along the cell's first edge, and within a column into
// slices, so that those near a cluster of atoms form a few long runs. An edge is divided only if that rules
// out some pairs: with none divided, every pair is tried.
#pragma once

#include <functional>
#include <span>

#include "kernels/apps/md/rdf/metric.hpp"

namespace traygrid::md {

struct Bins {
  double max_distance = 0;
  int count = 0;
};

// Which atoms to pair. With no `second`, it is the first among themselves.
struct Groups {
  std::vector<int> first;
  std::vector<int> second;
  std::vector<int>
      owners;  // If pairs within a residue or molecule do not count: that of each atom in the frame.
};

// Each atom of one range is to be paired with each of the other, and counted `weight` times.
struct Tile {
  std::int32_t cluster_begin;
  std::int32_t cluster_end;
  std::int32_t run_begin;
  std::int32_t run_end;
  std::int32_t weight;
};

class SortedFrame {
 public:
  static constexpr int padding = 16;  // So many places may be read past the last.

  enum class Pairs : std::uint8_t { all, of_one_owner };

  SortedFrame() = default;
  // A cluster has at most `cluster_size` atoms.
  SortedFrame(std::span<const Position> positions, const Cell& cell, const Groups& groups, const Bins& bins,
              int cluster_size, Pairs pairs = Pairs::all);

  const Metric& metric() const { return metric_; }
  // All u, all v, and all w, `stride` apart. Each has the first group's atoms, and then the second's.
  std::span<const std::uint32_t> places() const { return places_; }
  std::size_t stride() const { return places_.size() / 3; }

  int clusters() const { return static_cast<int>(clusters_.size()); }
  // Over all clusters, the tiles count each ordered pair within reach once, also that of an atom with itself.
  void for_each_tile(int cluster, const std::function<void(const Tile&)>& visit) const;

 private:
  struct Axis {
    int part_of(std::uint32_t fraction) const {
      return static_cast<int>(std::int64_t{fraction} * parts >> 32);
    }

    int parts = 1;
    int reach = 0;  // So many parts either way hold all that is within the greatest distance.
  };
  struct Cluster {
    int begin;
    int end;
  };

  void sort_by_owner(std::span<const Position> positions, const Groups& groups, int cluster_size);
  void divide_axes(double max_distance, double atoms, int cluster_size);
  std::vector<int> sort_group(std::span<const Position> positions, std::span<const int> group, int offset);
  int part_of(int atom, int axis) const { return axes_[axis].part_of(places_[axis * stride() + atom]); }

  Cell cell_;
  Metric metric_;
  bool is_one_group_ = true;
  std::array<Axis, 3> axes_;
  std::vector<std::uint32_t> places_;
  std::vector<Cluster> clusters_;  // Of the first group.
  std::vector<Cluster> partners_;  // Of each cluster, if only the pairs of one owner are wanted.
  std::vector<int> starts_;  // Of the other group's slices, column after column, and the end of the last.
};

}  // namespace traygrid::md
