#include "kernels/formats/molecules/lattice.hpp"

#include <numeric>

namespace traygrid::md {
namespace {

constexpr double open_length = 4e6;
constexpr double most_parts = 1 << 20;
constexpr double clash_distance = 0.7;  // No bond is shorter.

}  // namespace

Lattice::Lattice(const std::optional<Cell>& cell)
    : cell_(reduce(cell.value_or(Cell{.open_axes = Cell::all_axes}).closed(open_length))),
      reciprocal_(cell_.reciprocal()),
      width_(std::ranges::min(cell_.widths())) {}

Vector Lattice::place(const Vector& fractions) const {
  const auto& [a, b, c] = cell_.edges;
  return plus(plus(scaled(a, fractions[0]), scaled(b, fractions[1])), scaled(c, fractions[2]));
}

// Rounding is enough for a gap of less than half the width. Otherwise the nearest image is in one of the
// reduced cell's 26 neighbours.
Vector Lattice::find_shift(const Vector& gap) const {
  Vector steps = fractions(gap);
  for (double& step : steps) step = -std::round(step);
  const Vector rounded = place(steps);
  const Vector rest = plus(gap, rounded);
  double least = dot(rest, rest);
  if (4 * least <= width_ * width_) return rounded;
  Vector best = steps;
  for (const double i : {-1, 0, 1}) {
    for (const double j : {-1, 0, 1}) {
      for (const double k : {-1, 0, 1}) {
        const Vector other = plus(rest, place({i, j, k}));
        if (dot(other, other) >= least) continue;
        least = dot(other, other);
        best = plus(steps, {i, j, k});
      }
    }
  }
  return place(best);
}

Neighbours::Neighbours(std::span<const Position> positions, std::span<const int> atoms,
                       const Lattice& lattice, double reach)
    : lattice_(lattice), reach_(reach), starts_(2 * atoms.size() + 2), entries_(atoms.size()) {
  const Vector widths = lattice.cell().widths();
  for (int axis = 0; axis < 3; ++axis)
    parts_[axis] = static_cast<std::int64_t>(std::clamp(widths[axis] / reach, 1.0, most_parts));
  for (const int atom : atoms) ++starts_[bucket_of(number_of(box_of(positions[atom])))];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const int atom : atoms) {
    const std::uint64_t box = number_of(box_of(positions[atom]));
    entries_[--starts_[bucket_of(box)]] = {box, positions[atom], atom};
  }
}

Neighbours::Box Neighbours::box_of(const Position& position) const {
  const Vector fractions = lattice_.fractions(to_vector(position));
  Box box{};
  for (int axis = 0; axis < 3; ++axis) {
    const double within = fractions[axis] - std::floor(fractions[axis]);
    box[axis] =
        std::min(static_cast<std::int64_t>(within * static_cast<double>(parts_[axis])), parts_[axis] - 1);
  }
  return box;
}

std::uint64_t Neighbours::number_of(const Box& box) const {
  return (box[0] * parts_[1] + box[1]) * parts_[2] + box[2];
}

std::size_t Neighbours::bucket_of(std::uint64_t box) const {
  constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;
  return (box * golden >> 32) * (starts_.size() - 1) >> 32;
}

// Along an edge of one or two parts, there are fewer than three different boxes.
std::array<std::uint64_t, 27> Neighbours::boxes_around(const Position& point) const {
  const Box middle = box_of(point);
  std::array<Box, 3> near{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t own = middle[axis];
    near[axis] = {own, own + 1 == parts_[axis] ? 0 : own + 1, own == 0 ? parts_[axis] - 1 : own - 1};
  }
  const auto along = [&](int axis) {
    return std::span(near[axis]).first(std::min<std::size_t>(3, parts_[axis]));
  };
  std::array<std::uint64_t, 27> boxes{};
  boxes.fill(no_box);
  std::size_t count = 0;
  for (const std::int64_t i : along(0)) {
    for (const std::int64_t j : along(1)) {
      for (const std::int64_t k : along(2)) boxes[count++] = number_of({i, j, k});
    }
  }
  return boxes;
}

std::size_t count_clashes(std::span<const Position> positions, const std::optional<Cell>& cell) {
  constexpr std::size_t most_tried = 20'000;
  std::vector<int> atoms(positions.size());
  std::iota(atoms.begin(), atoms.end(), 0);
  const Neighbours neighbours(positions, atoms, Lattice(cell), clash_distance);
  const std::size_t step = positions.size() / most_tried + 1;
  std::size_t found = 0;
  for (std::size_t atom = 0; atom < positions.size(); atom += step)
    neighbours.for_each_near(positions[atom], [&](std::size_t other) { found += other == atom ? 0 : 1; });
  return found * step / 2;
}

}  // namespace traygrid::md
