// End points in other units, another order or another scanner would give an image all the same.
#include "common/base/error.hpp"
#include "kernels/apps/pet/scan/crystal_tree.hpp"
#include "kernels/apps/pet/scan/end_points.hpp"

namespace traygrid::pet {
namespace {

constexpr std::uint64_t checked_records = 512;
constexpr std::size_t least_to_compare = 16;
constexpr double most_stray_share = 0.05;
constexpr double better_fit = 0.75;  // Another order of the columns fits if it shrinks the distances so far.

// The columns from which the ends take their x, y and z.
struct Order {
  Vector end_of(const Line& line, int end) const {
    Vector place{};
    for (int axis = 0; axis < 3; ++axis) {
      const int column = column_of(end, axis);
      place[axis] = (column < 3 ? line.from : line.to)[column % 3];
    }
    return place;
  }

  int column_of(int end, int axis) const { return alternates ? 2 * axes[axis] + end : 3 * end + axes[axis]; }

  std::array<int, 3> axes{0, 1, 2};
  bool alternates = false;  // As in x1 x2 y1 y2 z1 z2.
};

double mean_distance(const CrystalTree& tree, std::span<const Line> lines, const Order& order) {
  double sum = 0;
  for (const Line& line : lines)
    sum += tree.nearest(order.end_of(line, 0)).distance_mm + tree.nearest(order.end_of(line, 1)).distance_mm;
  return sum / static_cast<double>(2 * lines.size());
}

std::optional<Order> better_order(const CrystalTree& tree, std::span<const Line> lines, float pitch_mm) {
  const double given = mean_distance(tree, lines, {});
  if (lines.size() < least_to_compare || given < pitch_mm / 4) return std::nullopt;
  std::optional<Order> best;
  double to_beat = better_fit * given;
  for (const bool alternates : {false, true}) {
    Order order{.alternates = alternates};
    do {
      if (const double distance = mean_distance(tree, lines, order); distance < to_beat) {
        best = order;
        to_beat = distance;
      }
    } while (std::ranges::next_permutation(order.axes).found);
  }
  return best;
}

// A map may give the fronts or the middles of the crystals, and an end may lie at any depth in one. So all
// ends must be behind a face, at depths that differ by no more than a crystal is long.
double stray_share(const EventFile& file, const CrystalTree& tree, std::span<const Line> lines,
                   float pitch_mm) {
  std::vector<float> depths;
  for (const Line& line : lines) {
    for (const auto& [end, other_end] : {line, Line{line.to, line.from}}) {
      const Crystal& crystal = file.crystals[tree.nearest(end).crystal];
      const float area = std::max(length(crystal.face), 1e-6F);
      const Vector outward = (dot(crystal.face, end - other_end) < 0 ? -1.0F : 1.0F) / area * crystal.face;
      const Vector step = end - crystal.position;
      const float depth = dot(step, outward);
      const bool is_behind = length(step - depth * outward) < std::max(pitch_mm, area / pitch_mm);
      if (is_behind && depth > -deepest_crystal_mm / 2 && depth < deepest_crystal_mm) depths.push_back(depth);
    }
  }
  std::ranges::sort(depths);
  std::ptrdiff_t most = 0;
  for (auto first = depths.begin(); first != depths.end(); ++first)
    most = std::max(most, std::upper_bound(first, depths.end(), *first + deepest_crystal_mm) - first);
  return 1 - static_cast<double>(most) / static_cast<double>(2 * lines.size());
}

}  // namespace

void check_end_points(const EventFile& file, std::uint64_t records, float pitch_mm) {
  std::vector<Line> lines;
  read_end_points(file, {}, {0, std::min(records, checked_records)}, {},
                  [&](const Event& event) { lines.push_back(event.line); });
  const CrystalTree tree(file.crystals);
  if (const auto order = better_order(tree, lines, pitch_mm)) {
    throw bad_input(
        "the end points in {} are not on the crystals, and fit them better in another order, with z1 in "
        "column {} "
        "of the six: name x1, y1, z1, x2, y2 and z2 in a header line, or give --no-end-check",
        file.name, order->column_of(0, 2) + 1);
  }
  if (const double strays = stray_share(file, tree, lines, pitch_mm); strays > most_stray_share) {
    throw bad_input(
        "{:.0f} % of the end points in {} are not on the crystals: both files must be in millimetres, and of "
        "the same scanner; if they are, give --no-end-check",
        100 * strays, file.name);
  }
}

}  // namespace traygrid::pet
