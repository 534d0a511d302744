// The views at angles t and t + 180 degrees obey a(x) = b(2 center - x). Where no view was taken at such an
// angle, as at the end of a half turn, one is extrapolated from the nearest. Slopes are compared, not values,
// so that an uneven background matters little; and they are smoothed until noise and extrapolation do not
// spoil the match.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/apps/tomography/center/center.hpp"
#include "kernels/devices/fft.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;
using Profile = std::vector<double>;

constexpr std::size_t most_seams = 16;
constexpr double equal_gaps = 0.1 * pi / 180;
constexpr int least_overlap_share = 10;       // The views must overlap by one part in this many.
constexpr int whole_turn_overlap_share = 40;  // Many pairs of views rule out a chance match.
constexpr double good_mismatch = 0.2;
constexpr double empty_overlap_penalty = 0.02;  // Keeps two stretches of air from being a perfect match.
constexpr double chance_match_radii = 6;        // Over so few smoothing radii, any two views may match.

double turn_between(double from, double to) { return std::remainder(to - from, 2 * pi); }

// An angle such that there are views near it and near its opposite.
struct Seam {
  double angle;
  double gap;  // Between those views.
};

// The best seams, spread over the turn.
std::vector<Seam> find_seams(std::span<const double> angles) {
  std::vector<double> sorted(angles.size());
  std::ranges::transform(angles, sorted.begin(), [](double angle) { return turn_between(0, angle); });
  std::ranges::sort(sorted);
  std::vector<Seam> seams;
  for (const double angle : sorted) {
    const double opposite = turn_between(0, angle + pi);
    const auto next = std::ranges::lower_bound(sorted, opposite);
    const double shortfall = turn_between(opposite, next != sorted.end() ? *next : sorted.front());
    const double excess = turn_between(opposite, next != sorted.begin() ? next[-1] : sorted.back());
    const double gap = std::abs(shortfall) < std::abs(excess) ? shortfall : excess;
    seams.push_back({angle + gap / 2, std::abs(gap)});
  }
  const double least_gap = std::ranges::min(seams, {}, &Seam::gap).gap;
  std::erase_if(seams, [&](const Seam& seam) { return seam.gap > least_gap + equal_gaps; });
  std::vector<Seam> spread(std::min(seams.size(), most_seams));
  for (std::size_t i = 0; i < spread.size(); ++i) spread[i] = seams[i * seams.size() / (2 * spread.size())];
  return spread;
}

struct Share {
  int view;
  double weight;
};

// The weights that fit a straight line to the views nearest to `angle`, and evaluate it there. It takes the
// nearest view, those within `reach` beyond it, and at least one at another angle.
std::vector<Share> extrapolation(std::span<const double> angles, double angle, double reach) {
  std::vector<std::pair<double, int>> nearby(angles.size());
  for (int view = 0; view < std::ssize(angles); ++view) {
    nearby[view] = {turn_between(angle, angles[view]), view};
  }
  std::ranges::sort(nearby, {}, [](const auto& entry) { return std::abs(entry.first); });
  const double nearest = nearby[0].first;
  const auto other = std::ranges::find_if(nearby, [&](const auto& entry) {
    return std::abs(entry.first - nearest) > std::abs(nearest) / 2 + 1e-4;
  });
  const double limit =
      std::max(std::abs(nearest) + reach, other != nearby.end() ? std::abs(other->first) : 0);
  std::erase_if(nearby, [&](const auto& entry) { return std::abs(entry.first) > limit; });

  const auto count = static_cast<double>(nearby.size());
  double mean = 0;
  double spread = 1e-12;
  for (const auto& [turn, view] : nearby) mean += turn / count;
  for (const auto& [turn, view] : nearby) spread += (turn - mean) * (turn - mean);
  std::vector<Share> shares;
  shares.reserve(nearby.size());
  for (const auto& [turn, view] : nearby) shares.push_back({view, 1 / count - mean * (turn - mean) / spread});
  return shares;
}

// Sums over a moving window, with zeros beyond the ends.
Profile moving_sum(const Profile& values, int radius) {
  Profile sums(values.size() + 1);
  std::partial_sum(values.begin(), values.end(), sums.begin() + 1);
  const int size = static_cast<int>(values.size());
  Profile result(size);
  for (int i = 0; i < size; ++i)
    result[i] = sums[std::min(i + radius + 1, size)] - sums[std::max(i - radius, 0)];
  return result;
}

// Element i is the slope at column i + radius + 1/2: the ends, which smoothing falsifies, are left off.
Profile smooth_slopes(const Probes& probes, int probe, const std::vector<Share>& shares, int radius) {
  Profile slopes(probes.columns - 1);
  for (const Share& share : shares) {
    const std::span<const float> line = probes.line(probe, share.view);
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] += share.weight * (line[i + 1] - line[i]);
  }
  slopes = moving_sum(moving_sum(moving_sum(slopes, radius), radius), radius);  // Nearly a Gaussian.
  return {slopes.begin() + radius, slopes.end() - radius};
}

// For every s, the sum of (a[i] + b[s - i])^2 over the sum of a[i]^2 + b[s - i]^2, over many pairs a and b.
class Mismatches {
 public:
  explicit Mismatches(std::size_t size)
      : energy_(size), fft_(std::bit_ceil(2 * size)), products_(fft_.values().size()) {}

  void add(const Profile& a, const Profile& b) {
    for (std::size_t i = 0; i < energy_.size(); ++i) energy_[i] += a[i] * a[i] + b[i] * b[i];
    const auto spectrum_a = spectrum(a);
    const auto spectrum_b = spectrum(b);
    for (std::size_t k = 0; k < products_.size(); ++k) products_[k] += spectrum_a[k] * spectrum_b[k];
  }

  Profile curve(double penalty) {
    std::ranges::copy(products_, fft_.values().begin());
    fft_.backward();
    const int size = static_cast<int>(energy_.size());
    Profile energy_before(size + 1);
    std::partial_sum(energy_.begin(), energy_.end(), energy_before.begin() + 1);
    Profile mismatches(2 * size - 1, 1.0);
    for (int s = 0; s < std::ssize(mismatches) && energy_before.back() > 0; ++s) {
      const double energy = energy_before[std::min(s + 1, size)] - energy_before[std::max(s + 1 - size, 0)];
      const double product = fft_.values()[s].real() / static_cast<double>(products_.size());
      mismatches[s] += 2 * product / (energy + penalty * energy_before.back());
    }
    return mismatches;
  }

 private:
  std::vector<std::complex<double>> spectrum(const Profile& profile) {
    const auto values = fft_.values();
    std::fill(std::ranges::copy(profile, values.begin()).out, values.end(), 0.0);
    fft_.forward();
    return {values.begin(), values.end()};
  }

  Profile energy_;
  Fft<double> fft_;
  std::vector<std::complex<double>> products_;
};

struct Match {
  double center = 0;
  double mismatch = 1;
  double plain_mismatch = 1;  // Without the penalties, which would hide small changes in a narrow overlap.
};

Match best_match(const Probes& probes, const std::vector<Seam>& seams, int radius) {
  const int size = probes.columns - 1 - 2 * radius;
  const double reach =
      radius / (probes.columns / 2.0);  // The turn that moves the rim by the smoothing radius.
  Mismatches mismatches(size);
  for (const Seam& seam : seams) {
    const std::vector<Share> front = extrapolation(probes.angles, seam.angle, reach);
    const std::vector<Share> back = extrapolation(probes.angles, seam.angle + pi, reach);
    for (int probe = 0; probe < probes.count(); ++probe) {
      mismatches.add(smooth_slopes(probes, probe, front, radius), smooth_slopes(probes, probe, back, radius));
    }
  }
  Profile curve = mismatches.curve(empty_overlap_penalty);
  for (int s = 0; s < std::ssize(curve); ++s) {
    const int overlap = size - std::abs(s + 1 - size);
    curve[s] += std::pow(chance_match_radii * radius / overlap, 2);
  }
  const int margin =
      std::max(2, size / (seams.size() < most_seams ? least_overlap_share : whole_turn_overlap_share));
  const auto best = std::min_element(curve.begin() + margin, curve.end() - margin);
  const double bend = best[-1] - 2 * best[0] + best[1];
  if (best[-1] < best[0] || best[1] < best[0] || bend <= 0) return {};
  const double s = static_cast<double>(best - curve.begin()) + (best[-1] - best[1]) / (2 * bend);
  const Profile plain = mismatches.curve(empty_overlap_penalty / 100);
  const auto at = plain.begin() + (best - curve.begin());
  const double offset = s - static_cast<double>(best - curve.begin());
  return {(s + 1) / 2 + radius, *best,
          at[0] + offset * (at[1] - at[-1]) / 2 + offset * offset * (at[-1] - 2 * at[0] + at[1]) / 2};
}

}  // namespace

double mirroring_gap(std::span<const double> angles) { return find_seams(angles).front().gap; }

std::vector<int> seam_views(std::span<const double> angles) {
  const double seam = find_seams(angles).back().angle;
  std::vector<int> views;
  for (const double angle : {seam, seam + pi}) {
    const std::vector<Share> shares = extrapolation(angles, angle, 0);
    views.push_back(shares.front().view);
    views.push_back(shares.back().view);
  }
  return views;
}

double mirror_mismatch(const Probes& probes) {
  const Seam seam = find_seams(probes.angles).front();
  const Match match =
      best_match(probes, {seam}, std::max(1, static_cast<int>(seam.gap * probes.columns / 4)));
  constexpr double least = 0.005;  // Sampling and interpolation alone leave about this much.
  return match.mismatch > worst_mirror_mismatch ? match.mismatch : least + match.plain_mismatch;
}

std::optional<double> center_by_mirroring(const Probes& probes) {
  const std::vector<Seam> seams = find_seams(probes.angles);
  const double rim_movement = seams.front().gap * probes.columns / 2;
  Match best;
  for (int radius = std::max(1, static_cast<int>(rim_movement / 2));
       radius <= probes.columns / 6 && best.mismatch > good_mismatch; radius *= 2) {
    best = std::ranges::min(best, best_match(probes, seams, radius), {}, &Match::mismatch);
  }
  return best.mismatch <= worst_mirror_mismatch ? std::optional(best.center) : std::nullopt;
}

}  // namespace traygrid::fbp
