// Finds the crystals that are nearest to a place, with a k-d tree.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/apps/pet/scan/crystals.hpp"

namespace traygrid::pet {

class CrystalTree {
 public:
  struct Neighbour {
    std::uint32_t crystal = 0;
    float distance_mm = 0;
  };

  explicit CrystalTree(std::span<const Crystal> crystals) {
    for (std::uint32_t i = 0; i < crystals.size(); ++i) nodes_.push_back({crystals[i].position, i});
    arrange(nodes_, 0);
  }

  // Up to `count` of the crystals for which `admits(crystal)` holds, the nearest first.
  std::vector<Neighbour> nearest(const Vector& place, std::size_t count, const auto& admits) const {
    Search search{place, count};
    search.descend(nodes_, 0, admits);
    return std::move(search.found);
  }
  std::vector<Neighbour> nearest(const Vector& place, std::size_t count) const {
    return nearest(place, count, [](std::uint32_t /*crystal*/) { return true; });
  }
  Neighbour nearest(const Vector& place) const { return nearest(place, 1).front(); }
  Pair nearest(const Line& line) const { return {nearest(line.from).crystal, nearest(line.to).crystal}; }

 private:
  static constexpr int most_tried = 2048;  // It bounds the time that a senseless map takes.

  struct Node {
    Vector position;
    std::uint32_t crystal;
  };

  struct Search {
    void descend(std::span<const Node> nodes, int axis, const auto& admits) {
      if (nodes.empty() || ++tried > most_tried) return;
      const Node& middle = nodes[nodes.size() / 2];
      const auto below = nodes.first(nodes.size() / 2);
      const auto above = nodes.subspan(nodes.size() / 2 + 1);
      const float gap = place[axis] - middle.position[axis];
      descend(gap < 0 ? below : above, (axis + 1) % 3, admits);
      const float distance_mm = length(middle.position - place);
      if (distance_mm < reach_mm && admits(middle.crystal)) add({middle.crystal, distance_mm});
      if (std::abs(gap) < reach_mm) descend(gap < 0 ? above : below, (axis + 1) % 3, admits);
    }

    void add(const Neighbour& neighbour) {
      if (found.size() == count) found.pop_back();
      found.insert(std::ranges::upper_bound(found, neighbour.distance_mm, {}, &Neighbour::distance_mm),
                   neighbour);
      if (found.size() == count) reach_mm = found.back().distance_mm;
    }

    Vector place;
    std::size_t count;
    std::vector<Neighbour> found;
    float reach_mm = 4 * farthest_mm;
    int tried = 0;
  };

  // The middle node parts the others along one axis, and so on along the next.
  static void arrange(std::span<Node> nodes, int axis) {
    if (nodes.size() < 2) return;
    const std::size_t middle = nodes.size() / 2;
    std::ranges::nth_element(nodes, nodes.begin() + std::ssize(nodes) / 2, {},
                             [&](const Node& node) { return node.position[axis]; });
    arrange(nodes.first(middle), (axis + 1) % 3);
    arrange(nodes.subspan(middle + 1), (axis + 1) % 3);
  }

  std::vector<Node> nodes_;
};

}  // namespace traygrid::pet
