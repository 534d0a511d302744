#include "kernels/apps/md/rdf/sorted_frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace traygrid::md {
namespace {

constexpr double most_columns_in_reach =
    3;  // Narrower ones rule out little more, and their runs are shorter.
constexpr double slices_in_a_column_width = 4;
constexpr std::array<double, 3> most_parts{1024, 256, 256};
constexpr double safety = 1 + 1e-5;  // Rounding may bring a pair within reach.

int wrap(int part, int parts) { return (part + parts) % parts; }

// Along an open axis, the cell is made so long that no image comes within reach.
Cell periodic_cell(const Cell& cell, std::span<const Position> positions, double max_distance) {
  if (cell.open_axes == 0) return reduce(cell);
  double farthest = 0;
  for (const Position& position : positions)
    farthest = std::max(farthest, length(minus(to_vector(position), to_vector(positions[0]))));
  return reduce(cell.closed(4 * (farthest + max_distance)));
}

}  // namespace

SortedFrame::SortedFrame(std::span<const Position> positions, const Cell& cell, const Groups& groups,
                         const Bins& bins, int cluster_size, Pairs pairs)
    : cell_(periodic_cell(cell, positions, bins.max_distance)),
      metric_(Metric::of(cell_, bins.max_distance, bins.count)),
      is_one_group_(groups.second.empty()),
      places_(3 * (groups.first.size() + groups.second.size() + padding)) {
  if (pairs == Pairs::of_one_owner) {
    sort_by_owner(positions, groups, cluster_size);
    return;
  }
  divide_axes(bins.max_distance, static_cast<double>(groups.first.size()), cluster_size);
  starts_ = sort_group(positions, groups.first, 0);
  const std::size_t slices = axes_[0].parts;
  for (std::size_t column_start = 0; column_start + 1 < starts_.size(); column_start += slices) {
    const int end = starts_[column_start + slices];
    for (int begin = starts_[column_start]; begin < end; begin += cluster_size)
      clusters_.push_back({begin, std::min(begin + cluster_size, end)});
  }
  if (!is_one_group_) starts_ = sort_group(positions, groups.second, static_cast<int>(groups.first.size()));
}

void SortedFrame::sort_by_owner(std::span<const Position> positions, const Groups& groups, int cluster_size) {
  const auto owner_of = [&](int atom) { return groups.owners[atom]; };
  std::vector<int> atoms = groups.first;
  atoms.insert(atoms.end(), groups.second.begin(), groups.second.end());
  const auto first = std::span(atoms).first(groups.first.size());
  const auto second = is_one_group_ ? first : std::span(atoms).last(groups.second.size());
  for (const std::span<int> group : {first, second}) {
    if (!std::ranges::is_sorted(group, {}, owner_of)) std::ranges::sort(group, {}, owner_of);
  }
  const std::array<Vector, 3> reciprocal = cell_.reciprocal();
  for (std::size_t index = 0; index < atoms.size(); ++index) {
    const Place place = to_place(reciprocal, positions[atoms[index]]);
    for (int axis = 0; axis < 3; ++axis) places_[axis * stride() + index] = place[axis];
  }
  const auto owned_by = [&](int owner, std::span<int> group) {
    const auto owned = std::ranges::equal_range(group, owner, {}, owner_of);
    return Cluster{static_cast<int>(owned.begin() - first.begin()),
                   static_cast<int>(owned.end() - first.begin())};
  };
  for (int begin = 0; begin < std::ssize(first); begin = clusters_.back().end) {
    const int owner = owner_of(atoms[begin]);
    clusters_.push_back({begin, std::min(begin + cluster_size, owned_by(owner, first).end)});
    partners_.push_back(owned_by(owner, second));
  }
}

// Columns are no narrower than a cube that holds one cluster.
void SortedFrame::divide_axes(double max_distance, double atoms, int cluster_size) {
  const double reach = max_distance * safety;
  const double column_width =
      std::max(reach * safety / most_columns_in_reach, std::cbrt(cluster_size * cell_.volume() / atoms));
  for (int axis = 0; axis < 3; ++axis) {
    const double width = cell_.widths()[axis];
    const double part_width = axis == 0 ? column_width / slices_in_a_column_width : column_width;
    const double parts = std::clamp(std::floor(width / part_width), 1.0, most_parts[axis]);
    const double parts_in_reach = std::ceil(reach * parts / width);
    if (2 * parts_in_reach + 1 < parts)
      axes_[axis] = {static_cast<int>(parts), static_cast<int>(parts_in_reach)};
  }
}

// Puts the group's places at `offset`, and returns where its slices start.
std::vector<int> SortedFrame::sort_group(std::span<const Position> positions, std::span<const int> group,
                                         int offset) {
  const auto slice_of = [&](const Place& place) {
    const int column = axes_[2].part_of(place[2]) * axes_[1].parts + axes_[1].part_of(place[1]);
    return column * axes_[0].parts + axes_[0].part_of(place[0]);
  };
  const std::array<Vector, 3> reciprocal = cell_.reciprocal();
  std::vector<Place> unsorted(group.size());
  std::ranges::transform(group, unsorted.begin(),
                         [&](int atom) { return to_place(reciprocal, positions[atom]); });

  std::vector<int> bounds(axes_[0].parts * axes_[1].parts * axes_[2].parts + 1);
  for (const Place& place : unsorted) ++bounds[slice_of(place)];
  bounds[0] += offset;
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  for (const Place& place :
       unsorted) {  // Each slice fills from its end, which leaves the bound at its start.
    const int index = --bounds[slice_of(place)];
    for (int axis = 0; axis < 3; ++axis) places_[axis * stride() + index] = place[axis];
  }
  return bounds;
}

// Within one group, a pair is left to the atom that comes first, and counted for both.
void SortedFrame::for_each_tile(int cluster, const std::function<void(const Tile&)>& visit) const {
  const int begin = clusters_[cluster].begin;
  const int end = clusters_[cluster].end;
  if (!partners_.empty()) {
    const auto [run_begin, run_end] = partners_[cluster];
    if (run_begin < run_end) visit({begin, end, run_begin, run_end, 1});
    return;
  }
  if (is_one_group_) visit({begin, end, begin, end, 1});
  const auto visit_run = [&](int first_slice, int end_slice) {
    const int run_begin = std::max(starts_[first_slice], end);
    if (run_begin < starts_[end_slice])
      visit({begin, end, run_begin, starts_[end_slice], is_one_group_ ? 2 : 1});
  };

  const auto& [along, across, up] = axes_;
  const int first = wrap(part_of(begin, 0) - along.reach, along.parts);
  const int slices = std::min(part_of(end - 1, 0) - part_of(begin, 0) + 2 * along.reach + 1, along.parts);
  for (int layer = part_of(begin, 2) - up.reach; layer <= part_of(begin, 2) + up.reach; ++layer) {
    for (int row = part_of(begin, 1) - across.reach; row <= part_of(begin, 1) + across.reach; ++row) {
      const int column = (wrap(layer, up.parts) * across.parts + wrap(row, across.parts)) * along.parts;
      visit_run(column + first, column + std::min(first + slices, along.parts));
      if (first + slices > along.parts) visit_run(column, column + first + slices - along.parts);
    }
  }
}

}  // namespace traygrid::md
