#include "kernels/apps/cryoem/maps/symmetry_axes.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/maps/resampling.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int coarse_side = 16;
constexpr int side = 2 * coarse_side;  // The coarse map is sampled twice as finely, to be interpolated.
constexpr int middle = side / 2;
constexpr int search_step_degrees = 12;
constexpr std::size_t searched_voxels = 200;
constexpr std::size_t climbed_voxels = 1000;
constexpr std::size_t climbed_starts = 8;

// These are correlations of a map with its symmetry mates.
constexpr double surely_on_axes = 0.9;
constexpr double least_to_turn = 0.75;
constexpr double least_as_it_lies = 0.4;

using Point = std::array<float, 3>;

Point moved(const Rotation& turn, const Point& point, const Point& shift) {
  Point result = shift;
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis) result[axis] += turn.rows[row][axis] * point[row];
  }
  return result;
}

Rotation inverse_of(Rotation turn) {
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < row; ++column) std::swap(turn.rows[row][column], turn.rows[column][row]);
  }
  return turn;
}

Point point_at(std::size_t index, int box) {
  const auto along = [&](std::size_t place) {
    const int from_middle = static_cast<int>(place % box) - box / 2;
    return static_cast<float>(from_middle);
  };
  return {along(index), along(index / box), along(index / box / box)};
}

float interpolate(const Map& map, int box, const Point& point) {
  const auto offset = static_cast<float>(Box{box}.nyquist());
  std::size_t corner = 0;
  Point shares{};
  for (int axis = 2; axis >= 0; --axis) {
    const float place = point[axis] + offset;
    if (place < 0 || place >= static_cast<float>(box - 1)) return 0;
    const auto low = static_cast<int>(place);
    shares[axis] = place - static_cast<float>(low);
    corner = corner * box + low;
  }
  const auto blend = [&](int axis, float low, float high) { return low + shares[axis] * (high - low); };
  const auto along_x = [&](std::size_t index) { return blend(0, map[index], map[index + 1]); };
  const auto along_y = [&](std::size_t index) { return blend(1, along_x(index), along_x(index + box)); };
  return blend(2, along_y(corner), along_y(corner + Box{box}.pixels()));
}

struct Extent {
  Point centre{};
  double radius = 0;  // The root mean square of the distance from the middle of the box.
};

// Squares of the density stand for the mass, so that the solvent's noise counts for little.
Extent extent_of(const Map& map, int box) {
  double mass = 0;
  double inertia = 0;
  Vector3 moment{};
  for (std::size_t index = 0; index < map.size(); ++index) {
    const double weight = std::pow(double{map[index]} - map[0], 2);
    const Point point = point_at(index, box);
    mass += weight;
    for (int axis = 0; axis < 3; ++axis) {
      moment[axis] += weight * point[axis];
      inertia += weight * point[axis] * point[axis];
    }
  }
  if (mass == 0) return {.radius = static_cast<double>(box)};
  Extent extent{.radius = std::sqrt(inertia / mass)};
  for (int axis = 0; axis < 3; ++axis) extent.centre[axis] = static_cast<float>(moment[axis] / mass);
  return extent;
}

// A coarse map less its spherical average about a centre, since that average has every symmetry.
class Features {
 public:
  Features(Map map, const Point& centre) : map_(std::move(map)), centre_(centre) {
    constexpr int bins_per_voxel = 3;
    const auto bin_of = [&](std::size_t index) {
      const Point point = point_at(index, side);
      return static_cast<int>(bins_per_voxel *
                              std::hypot(point[0] - centre[0], point[1] - centre[1], point[2] - centre[2]));
    };
    std::vector<double> sums(std::size_t{2} * side * bins_per_voxel);
    std::vector<double> counts(sums.size());
    double whole_power = 0;
    for (std::size_t index = 0; index < map_.size(); ++index) {
      sums[bin_of(index)] += map_[index];
      counts[bin_of(index)] += 1;
      whole_power += std::pow(map_[index], 2);
    }
    double power = 0;
    for (std::size_t index = 0; index < map_.size(); ++index) {
      const int bin = bin_of(index);
      map_[index] -= static_cast<float>(sums[bin] / counts[bin]);
      if (bin >= (middle - 1) * bins_per_voxel) continue;
      voxels_.push_back({point_at(index, side), map_[index]});
      power += std::pow(map_[index], 2);
    }
    std::ranges::stable_sort(voxels_, std::greater(),
                             [](const Voxel& voxel) { return std::abs(voxel.value); });
    constexpr double least_share = 0.01;
    is_round_ = power <= least_share * whole_power;
  }

  bool is_round() const { return is_round_; }
  const Point& centre() const { return centre_; }

  // The mean correlation of the placed map with its mates under `elements`, over the `count` strongest
  // voxels.
  double score(const Placement& placement, std::span<const Rotation> elements,
               std::size_t count = SIZE_MAX) const {
    double cross = 0;
    double power = 0;
    for (const Rotation& element : elements) {
      const Rotation turn = inverse_of(placement.turn) * element * placement.turn;
      const Point& centre = placement.centre;
      const Point shift = moved(turn, {-centre[0], -centre[1], -centre[2]}, centre);
      for (const Voxel& voxel : std::span(voxels_).first(std::min(count, voxels_.size()))) {
        const double mate = interpolate(map_, side, moved(turn, voxel.point, shift));
        cross += 2 * mate * voxel.value;
        power += mate * mate + double{voxel.value} * voxel.value;
      }
    }
    return cross / power;
  }

 private:
  struct Voxel {
    Point point;
    float value;
  };

  Map map_;
  Point centre_;
  std::vector<Voxel> voxels_;  // Those within the sphere, the strongest first.
  bool is_round_ = false;
};

struct Candidate {
  double score = 0;
  Placement placement;
};

// Tries turns about each axis, and halves them when none helps.
Placement climb(const Features& features, const Placement& start, std::span<const Rotation> elements) {
  constexpr int halvings = 5;
  Candidate best{features.score(start, elements, climbed_voxels), start};
  for (int halved = 1; halved <= halvings;) {
    const double before = best.score;
    for (int move = 0; move < 6; ++move) {
      Vector3 axis{};
      axis[move / 2] =
          std::ldexp(to_radians(move % 2 == 0 ? search_step_degrees : -search_step_degrees), -halved);
      const Placement trial{Rotation::about(axis) * best.placement.turn, start.centre};
      const double score = features.score(trial, elements, climbed_voxels);
      if (score > best.score) best = {score, trial};
    }
    constexpr double least_gain = 1e-4;
    if (best.score < before + least_gain) ++halved;
  }
  return best.placement;
}

// The group's first two elements generate it. A middle one tells more where those turn only a little.
Candidate search(const Features& features, std::span<const Rotation> mates) {
  const std::array telling{mates[0], mates[1 % mates.size()], mates[mates.size() / 2]};
  std::vector<Candidate> candidates;
  for (const Rotation& view : spread_views(search_step_degrees, {{}})) {
    Candidate best{.score = -2};
    for (int psi = 0; psi < 360; psi += search_step_degrees) {
      const Placement placement{Rotation::about({0, 0, to_radians(psi)}) * view, features.centre()};
      const double score = features.score(placement, telling, searched_voxels);
      if (score > best.score) best = {score, placement};
    }
    candidates.push_back(best);
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  candidates.resize(climbed_starts);
  for (Candidate& candidate : candidates) {
    candidate.placement = climb(features, candidate.placement, telling);
    candidate.score = features.score(candidate.placement, mates);
  }
  return std::ranges::max(candidates, {}, &Candidate::score);
}

}  // namespace

SymmetryAxes find_symmetry_axes(const Map& map, int box, const std::vector<Rotation>& symmetry) {
  if (symmetry.size() == 1) return {};
  constexpr double field_radii = 4.5;
  const double field = std::clamp<double>(field_radii * extent_of(map, box).radius, coarse_side, box);
  const Box coarse{coarse_side, field / coarse_side};
  const Box fine{side, field / side};
  const Map blurred = resample(resample(map, 3, {box, 1}, coarse), 3, coarse, fine);
  const auto mates = std::span(symmetry).subspan(1);

  const Features as_it_lies(blurred, {});
  if (as_it_lies.is_round()) return {};
  const double score = as_it_lies.score({}, mates);
  if (score >= surely_on_axes) return {};

  const Features centred(blurred, extent_of(blurred, side).centre);
  Candidate best{1, {.centre = centred.centre()}};
  if (!centred.is_round()) best.score = centred.score(best.placement, mates);
  if (best.score < surely_on_axes) best = search(centred, mates);
  if (best.score < least_to_turn || 1 - best.score > (1 - score) / 2)
    return {.is_symmetric = score >= least_as_it_lies};
  for (float& along : best.placement.centre) along *= static_cast<float>(fine.pixel_angstroms);
  return {.placement = best.placement};
}

Map place(const Map& map, int box, const Placement& placement) {
  Map placed(map.size());
  for (std::size_t index = 0; index < map.size(); ++index)
    placed[index] = interpolate(map, box, moved(placement.turn, point_at(index, box), placement.centre));
  return placed;
}

}  // namespace traygrid::cryoem
