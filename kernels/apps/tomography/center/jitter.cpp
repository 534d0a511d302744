// As an object turns, the shift that best matches each view to the next changes slowly. Random shifts of the
// images make it change at every step.
#include "kernels/apps/tomography/center/jitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/apps/tomography/scan/angles.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::size_t least_views = 9;
constexpr std::size_t most_views = 41;
constexpr int most_shift = 128;
constexpr double least_jump = 2;  // In columns.
constexpr double least_correlation = 0.5;
constexpr double least_gain = 0.6;  // A shift counts if it leaves at most this share of the mismatch.

using Profile = std::vector<double>;

// Summing the rows takes out noise, and most of the effect of shifts along the axis.
Profile profile_of(const Probes& probes, int view) {
  Profile sums(probes.columns);
  for (int probe = 0; probe < probes.count(); ++probe)
    std::ranges::transform(sums, probes.line(probe, view), sums.begin(), std::plus());
  return sums;
}

double correlation(std::span<const double> one, std::span<const double> other) {
  const auto count = static_cast<double>(one.size());
  const auto covariance = [&](std::span<const double> a, std::span<const double> b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0) -
           std::reduce(a.begin(), a.end()) * std::reduce(b.begin(), b.end()) / count;
  };
  const double variances = covariance(one, one) * covariance(other, other);
  return variances > 0 ? covariance(one, other) / std::sqrt(variances) : 0;
}

int shift_between(const Profile& one, const Profile& other) {
  const int reach = std::min(most_shift, static_cast<int>(one.size()) / 6);
  const auto middle = [&](const Profile& profile, int shift) {
    return std::span(profile).subspan(reach + shift, profile.size() - std::size_t{2} * reach);
  };
  std::vector<double> matches;
  for (int shift = -reach; shift <= reach; ++shift)
    matches.push_back(correlation(middle(one, 0), middle(other, shift)));
  const auto best = std::ranges::max_element(matches);
  const bool counts = *best > least_correlation && 1 - *best < least_gain * (1 - matches[reach]);
  return counts ? static_cast<int>(best - matches.begin()) - reach : 0;
}

}  // namespace

bool are_views_jittered(const Probes& probes) {
  const std::vector<int> order = views_by_angle(probes.angles);
  if (order.size() < least_views) return false;
  const std::size_t count = std::min(order.size(), most_views);
  const auto views = std::span(order).subspan((order.size() - count) / 2, count);
  std::vector<double> shifts;
  std::vector<double> steps;
  for (std::size_t i = 1; i < count; ++i) {
    shifts.push_back(shift_between(profile_of(probes, views[i - 1]), profile_of(probes, views[i])));
    steps.push_back(probes.angles[views[i]] - probes.angles[views[i - 1]]);
  }
  std::vector<double> jumps;
  for (std::size_t i = 1; i + 1 < shifts.size(); ++i) {
    const double around = steps[i - 1] + steps[i + 1];
    const double expected = around > 0 ? (shifts[i - 1] + shifts[i + 1]) * steps[i] / around : 0;
    jumps.push_back(std::abs(shifts[i] - expected));
  }
  return median(jumps) > least_jump;
}

}  // namespace traygrid::fbp
