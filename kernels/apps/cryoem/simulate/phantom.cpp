#include "kernels/apps/cryoem/simulate/phantom.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/apps/cryoem/maps/symmetry_axes.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int domains = 14;
constexpr double farthest_domain = 0.22;  // In boxes.
constexpr double smallest_domain = 0.05;
constexpr double largest_domain = 0.11;
constexpr double bead_spacing = 2;  // In voxels.
constexpr double bead_deviation = 0.9;
constexpr int bead_reach = 3;
constexpr double beads_per_cubed_radius = 0.25;

Vector3 moved(const Vector3& from, const Vector3& direction, double length) {
  return {from[0] + length * direction[0], from[1] + length * direction[1], from[2] + length * direction[2]};
}

void add_bead(Map& map, int box, const Vector3& place) {
  constexpr int side = 2 * bead_reach + 1;
  std::array<int, 3> first{};
  std::array<std::array<float, side>, 3> profiles{};
  for (int axis = 0; axis < 3; ++axis) {
    const double centre = place[axis] + Box{box}.nyquist();
    first[axis] = std::clamp(static_cast<int>(std::lround(centre)) - bead_reach, 0, box - side);
    for (int i = 0; i < side; ++i)
      profiles[axis][i] =
          static_cast<float>(std::exp(-std::pow((first[axis] + i - centre) / bead_deviation, 2) / 2));
  }
  for (int z = 0; z < side; ++z) {
    for (int y = 0; y < side; ++y) {
      float* row = &map[(static_cast<std::size_t>(first[2] + z) * box + first[1] + y) * box + first[0]];
      for (int x = 0; x < side; ++x) row[x] += profiles[2][z] * profiles[1][y] * profiles[0][x];
    }
  }
}

}  // namespace

double Dice::between(double low, double high) {
  return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
}

Vector3 Dice::direction() {
  return Rotation::of({between(-180, 180), to_degrees(std::acos(between(-1, 1)))}).row(2);
}

// Box and Muller's method.
void Dice::add_noise(std::span<float> values, float deviation) {
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const float length = deviation * std::sqrt(-2 * std::log(static_cast<float>(1 - between(0, 1))));
    const auto angle = static_cast<float>(between(0, 2 * std::numbers::pi));
    values[i] += length * std::cos(angle);
    if (i + 1 < values.size()) values[i + 1] += length * std::sin(angle);
  }
}

Map make_phantom(int box, const std::vector<Rotation>& symmetry, Dice dice) {
  Map map(Box{box}.voxels());
  const int unique_domains = std::max(domains / static_cast<int>(symmetry.size()), 3);
  for (int domain = 0; domain < unique_domains; ++domain) {
    const Vector3 direction = dice.direction();
    const Vector3 centre = moved({}, direction, box * farthest_domain * std::cbrt(dice.between(0, 1)));
    const double radius = std::max(box * dice.between(smallest_domain, largest_domain), bead_spacing);
    Vector3 offset{};
    for (int beads = 0; beads < beads_per_cubed_radius * std::pow(radius, 3);) {
      const Vector3 next = moved(offset, dice.direction(), bead_spacing);
      if (dot(next, next) > 1.1 * radius * radius) continue;
      offset = next;
      const Vector3 place = moved(centre, offset, 1);
      for (const Rotation& element : symmetry)
        add_bead(map, box,
                 {dot(element.row(0), place), dot(element.row(1), place), dot(element.row(2), place)});
      ++beads;
    }
  }
  return map;
}

std::vector<Map> states_of(Map map, int box, int count) {
  constexpr double body_share = 0.8;
  constexpr double edge_voxels = 2;
  constexpr double swing_degrees = 25;
  std::vector<Map> states{std::move(map)};
  if (count == 1) return states;
  std::vector<double> masses(box);
  for (std::size_t i = 0; i < states[0].size(); ++i) masses[i % box] += std::max(states[0][i], 0.0F);
  std::partial_sum(masses.begin(), masses.end(), masses.begin());
  const auto cut =
      static_cast<double>(std::ranges::lower_bound(masses, body_share * masses.back()) - masses.begin());
  Map body = states[0];
  Map arm = states[0];
  for (std::size_t i = 0; i < body.size(); ++i) {
    body[i] *= soft_edge(static_cast<double>(i % box), cut - edge_voxels / 2, edge_voxels);
    arm[i] -= body[i];
  }
  states.push_back(body);
  if (count == 2) return states;
  std::ranges::transform(body, place(arm, box, {Rotation::of({swing_degrees})}), body.begin(), std::plus());
  states.push_back(std::move(body));
  return states;
}

Lumps::Lumps(Dice& dice) {
  constexpr double farthest = 0.17;
  for (auto& centre : centres_)
    centre = {dice.between(-farthest, farthest), dice.between(-farthest, farthest)};
}

std::complex<float> Lumps::at(int x, int y) const {
  constexpr double deviation = 0.06;
  const double size = std::exp(-2 * std::pow(std::numbers::pi * deviation, 2) * (x * x + y * y)) /
                      static_cast<double>(centres_.size());
  std::complex<double> sum;
  for (const auto& [across, down] : centres_)
    sum += std::polar(size, -2 * std::numbers::pi * (x * across + y * down));
  return std::complex<float>(sum);
}

}  // namespace traygrid::cryoem
