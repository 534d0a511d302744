#include "kernels/apps/cryoem/refine/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/likelihood/half_maps.hpp"

namespace traygrid::cryoem {
namespace {

// The first free shell lies at the cut, which spreads its signal beyond the map's sphere, and so costs it
// about a third of its signal-to-noise ratio. A zero of the CTF may empty a single shell, which the next one
// then makes up for.
double radius_of(Shells free, const Shells& searched, const Schedule& schedule) {
  constexpr float edge_loss = 1.5F;
  float& edge = free[schedule.searched_shells + 1];
  edge = edge_loss * edge / (1 + (edge_loss - 1) * edge);
  for (std::size_t shell = 0; shell + 1 < free.size(); ++shell)
    free[shell] = std::max(free[shell], (free[shell] + free[shell + 1]) / 2);
  std::copy_n(searched.begin(), schedule.searched_shells + 1, free.begin());
  std::fill(free.begin() + schedule.map_radius + 1, free.end(), 0.0F);
  return resolved_radius(free);
}

// The smaller a mask is, the more neighbouring points of a spectrum make one independent number.
double points_per_sample(const Map& mask) {
  double squares = 0;
  double fourths = 0;
  for (const double value : mask) {
    squares += value * value;
    fourths += value * value * value * value;
  }
  return static_cast<double>(mask.size()) * fourths / (squares * squares);
}

// The signal may reach one shell past the search or many, so each run of shells from there is tried.
float deviations_of(const std::array<Spectrum, 2>& free, const Schedule& schedule, double variance) {
  constexpr double most_square = 0.8;
  const Shells fsc = shell_correlation(free[0], free[1]);
  const int first = schedule.searched_shells + 1;
  if (radius_of(fsc, Shells(first, 1), schedule) < first) return 0;
  const Shells agreement = free[0].agreement(free[1]);
  double sum = 0;
  double best = 0;
  for (int shell = first; shell <= schedule.map_radius; ++shell) {
    // Signal widens the spread that `agreement` divides by, which matters where a symmetry leaves few points.
    // This factor makes it the root of the likelihood ratio's statistic, and is 1 for a faint correlation.
    const double square = std::clamp<double>(fsc[shell] * fsc[shell], 1e-6, most_square);
    sum += agreement[shell] * std::sqrt((1 + 3 * square) * -std::log(1 - square) / square);
    best = std::max(best, sum / std::sqrt(variance * (shell - first + 1)));
  }
  return static_cast<float>(best);
}

}  // namespace

// The solvent's noise would drown a small particle, so the test is also made within the particle's envelope.
// No mask can make the free maps agree, for they lack the shells in which the halves share anything but
// signal.
Evidence Evidence::of(Engine& engine, std::array<Map, 2> free_maps, const Spectrum& half, const Shells& fsc,
                      const Schedule& schedule, std::size_t symmetry_order) {
  const auto spectra = [&] {
    return std::array{Spectrum::of_map(engine, free_maps[0], half.box()),
                      Spectrum::of_map(engine, free_maps[1], half.box())};
  };
  std::array free = spectra();
  Evidence evidence{static_cast<float>(radius_of(shell_correlation(free[0], free[1]), fsc, schedule))};
  if (schedule.is_earned != 0) return evidence;

  constexpr double points_of_sphere = 2;  // This is `points_per_sample` of the sphere that every map fills.
  const auto order = static_cast<double>(symmetry_order);
  evidence.deviations = deviations_of(free, schedule, points_of_sphere * order);
  constexpr float dense_share = 0.3F;
  const Map envelope = envelope_of(engine, half, schedule.searched_shells * 2.0 / 3, dense_share);
  for (Map& map : free_maps) std::ranges::transform(map, envelope, map.begin(), std::multiplies());
  free = spectra();
  const double points = std::max(points_per_sample(envelope), points_of_sphere);
  evidence.deviations = std::max(evidence.deviations, deviations_of(free, schedule, points * order));
  return evidence;
}

}  // namespace traygrid::cryoem
