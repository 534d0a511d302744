#include "kernels/apps/md/pictures/meshing/density.hpp"

#include <numeric>

#include "common/base/error.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr double cutoff_share = 1.0 / 256;  // A factor that is less than this share of the level is left out.
constexpr int middle_brick = 1 << (brick_key_bits - 1);
constexpr double most_brick_keys = 1.6e7;
constexpr float rounding_spacings = 0.125F;  // So far past its reach, a Gaussian has surely ended.

double exponent_at_cutoff(const Smoothing& smoothing) { return -std::log(smoothing.level * cutoff_share); }

std::vector<Blob> blobs_of(std::span<const Ball> balls, const Smoothing& smoothing) {
  const double reach_in_radii = std::sqrt(exponent_at_cutoff(smoothing) / -std::log(smoothing.level));
  const auto steps = static_cast<float>(PROFILE_STEPS * smoothing.spacing / reach_in_radii);
  const auto scale = static_cast<float>(1 / smoothing.spacing);
  std::vector<Blob> blobs(balls.size());
  std::ranges::transform(balls, blobs.begin(), [&](const Ball& ball) {
    const auto [x, y, z] = ball.centre;
    return Blob{{x * scale, y * scale, z * scale}, steps / ball.radius, ball.colour};
  });
  return blobs;
}

float longest_reach(std::span<const Blob> blobs) {
  return PROFILE_STEPS / std::ranges::min(blobs, {}, &Blob::steps).steps + rounding_spacings;
}

Neighbours search_among(std::span<const Blob> blobs) {
  std::vector<Position> positions;
  positions.reserve(blobs.size());
  Bounds bounds;
  for (const Blob& blob : blobs) {
    positions.push_back({blob.centre.x, blob.centre.y, blob.centre.z});
    bounds.include(to_vector(positions.back()));
  }
  std::vector<int> atoms(blobs.size());
  std::iota(atoms.begin(), atoms.end(), 0);
  const float reach = longest_reach(blobs);
  return {positions, atoms, Lattice(std::nullopt), reach, bounds, (reach + brick_cells) / 4};
}

void drop_repeats(std::vector<BrickKey>& bricks) {
  bricks.erase(std::unique(bricks.begin(), bricks.end()), bricks.end());
  std::ranges::sort(bricks);
  bricks.erase(std::unique(bricks.begin(), bricks.end()), bricks.end());
}

std::vector<BrickKey> bricks_reached(std::span<const Blob> blobs, double spacing) {
  std::vector<BrickKey> bricks(blobs.size());
  std::ranges::transform(blobs, bricks.begin(), [](const Blob& blob) {
    const auto number = [](double at) { return static_cast<BrickKey>(at / brick_cells + middle_brick); };
    return number(blob.centre.x) + number(blob.centre.y) * brick_step(1) +
           number(blob.centre.z) * brick_step(2);
  });
  drop_repeats(bricks);
  const auto margin = static_cast<BrickKey>(std::ceil(longest_reach(blobs) / brick_cells));
  for (int axis = 0; axis < 3; ++axis) {
    if (static_cast<double>(bricks.size() * (2 * margin + 1)) > most_brick_keys)
      throw bad_input(
          "a spacing of {:.3g} Å makes too many points: give a larger --spacing, or --select fewer atoms",
          spacing)
          .in_field("params.spacing");
    std::vector<BrickKey> widened;
    widened.reserve(bricks.size() * (2 * margin + 1));
    for (const BrickKey brick : bricks) {
      for (BrickKey step = 0; step <= 2 * margin; ++step)
        widened.push_back(brick + (step - margin) * brick_step(axis));
    }
    bricks = std::move(widened);
    drop_repeats(bricks);
  }
  return bricks;
}

}  // namespace

Point first_point_of(BrickKey brick) {
  const auto along = [&](int axis) {
    return static_cast<float>((static_cast<int>(brick / brick_step(axis) % brick_step(1)) - middle_brick) *
                              brick_cells);
  };
  return {along(0), along(1), along(2)};
}

std::vector<BrickKey> bricks_around(std::span<const Ball> balls, const Smoothing& smoothing) {
  return bricks_reached(blobs_of(balls, smoothing), smoothing.spacing);
}

Density::Density(std::span<const Ball> balls, const Smoothing& smoothing)
    : spacing(smoothing.spacing),
      level(static_cast<std::uint32_t>(std::ldexp(smoothing.level, DENSITY_BITS))),
      cutoff_exponent(static_cast<float>(exponent_at_cutoff(smoothing))),
      profile(PROFILE_STEPS + 1),
      blobs(blobs_of(balls, smoothing)),
      search(search_among(blobs)),
      bricks(bricks_reached(blobs, spacing)) {
  for (int step = 0; step < PROFILE_STEPS; ++step) {
    const double share = (step + 0.5) / PROFILE_STEPS;
    profile[step] = std::lround(std::ldexp(std::exp(-cutoff_exponent * share * share), FACTOR_BITS));
  }
}

std::vector<Blob> Density::blobs_near(const Point& first_point) const {
  constexpr std::size_t usual_blobs = 1024;
  constexpr float half = brick_cells / 2.0F;
  const auto [x, y, z] = first_point;
  std::vector<Blob> found;
  found.reserve(usual_blobs);
  const auto add = [&](std::span<const Neighbour> stretch) {
    std::size_t count = found.size();
    found.resize(count + stretch.size());
    for (const Neighbour& each : stretch) {
      const Blob& blob = found[count] = blobs[each.atom];
      const float apart =
          std::max({std::abs(each.x - (first_point.x + half)), std::abs(each.y - (first_point.y + half)),
                    std::abs(each.z - (first_point.z + half))});
      count += (apart - half - rounding_spacings) * blob.steps < PROFILE_STEPS ? 1 : 0;
    }
    found.resize(count);
  };
  search.for_each_stretch({x, y, z}, {x + brick_cells, y + brick_cells, z + brick_cells}, add);
  return found;
}

}  // namespace traygrid::md::pictures
