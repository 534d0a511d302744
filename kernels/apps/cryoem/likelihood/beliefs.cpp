#include "kernels/apps/cryoem/likelihood/beliefs.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::cryoem {
namespace {

constexpr double first_junk_share = 0.1;
constexpr double least_junk_share = 0.005;
constexpr double most_junk_share = 0.7;
constexpr double least_origin_deviation = 0.005;
constexpr double least_power_share = 0.003;  // It keeps shells that a filter has emptied from counting most.
constexpr double least_plain_share = 0.15;   // So much of a shell's noise, at least, has not passed the CTF.

// The slope of the power against CTF². It is drawn toward 0 where the CTFs are too alike to tell.
double slope_of(const ShellTally& shell) {
  constexpr double ridge_points = 30;
  const double mean_square = shell.ctf_squares / shell.points;
  if (mean_square == 0) return 0;
  const double spread = shell.ctf_fourths - shell.ctf_squares * mean_square;
  const double slope =
      (shell.products - shell.powers * mean_square) / (spread + ridge_points * mean_square * mean_square);
  return std::clamp(slope, 0.0, (1 - least_plain_share) * shell.powers / shell.ctf_squares);
}

// Shells that the tally lacks stay as they were. The mean of an image never counts.
void fit_noise(std::span<const ShellTally> shells, Noise& noise) {
  double floor = 0;
  for (std::size_t i = 1; i < shells.size(); ++i) {
    if (shells[i].points > 0)
      floor = std::max(floor, least_power_share * shells[i].powers / shells[i].points);
  }
  noise.ice.resize(noise.weights.size());
  for (std::size_t i = 1; i < shells.size() && floor > 0; ++i) {
    if (shells[i].points == 0) continue;
    const double slope = slope_of(shells[i]);
    const double plain = floor + (shells[i].powers - slope * shells[i].ctf_squares) / shells[i].points;
    noise.weights[i] = static_cast<float>(1 / plain);
    noise.ice[i] = static_cast<float>(slope / plain);
  }
}

}  // namespace

void ShellTally::add(double ctf_square, double power) {
  points += 1;
  ctf_squares += ctf_square;
  ctf_fourths += ctf_square * ctf_square;
  powers += power;
  products += power * ctf_square;
}

bool Tally::agree(const Tally& one, const Tally& other) {
  constexpr double tolerance = 0.1;
  return one.images == other.images && one.shells.size() == other.shells.size() &&
         std::abs(one.particles - other.particles) <= tolerance * one.images &&
         std::abs(one.log_evidence - other.log_evidence) <=
             tolerance * (std::abs(one.log_evidence) + one.images);
}

Beliefs Beliefs::first(Shells weights, double max_shift) {
  return {{std::move(weights)}, std::max(max_shift, least_origin_deviation)};
}

Beliefs Beliefs::after(const Tally& tally) const {
  Beliefs next = *this;
  fit_noise(tally.shells, next.noise);
  if (tally.origin_squares > 0)
    next.origin_deviation =
        std::max(std::sqrt(tally.origin_squares / tally.particles), least_origin_deviation);
  if (junk_share == 0) {
    next.junk_share = first_junk_share;
  } else if (tally.particles > 0) {
    next.junk_share = std::clamp(1 - tally.particles / tally.images, least_junk_share, most_junk_share);
  }
  next.knows_scale = true;
  return next;
}

}  // namespace traygrid::cryoem
