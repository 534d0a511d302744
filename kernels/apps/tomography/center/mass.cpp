// With x counted from the middle of the detector, a view's first moment, the sum of x p(x), is
//   mass * center + a cos(angle) + b sin(angle).
// Each probe has its own mass, a and b; one least-squares fit gives the centre that they share.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/apps/tomography/center/center.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

using PerView = std::vector<double>;  // A value for each view.

constexpr int edge_share = 32;  // One part in this many, at either side, is taken for background.
constexpr double largest_mass_change = 0.2;   // More means that the object leaves the field of view.
constexpr double largest_standard_error = 1;  // Pixels.

double dot(const PerView& one, const PerView& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

// Subtracts the multiple of `direction` that fits best.
PerView without(PerView values, const PerView& direction) {
  const double length = dot(direction, direction);
  const double share = length > 0 ? dot(values, direction) / length : 0;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= share * direction[i];
  return values;
}

// What the detector's two edges see.
struct Background {
  double level = 0;
  double variance = 0;  // Of what lasts from one view to the next, which noise does not.
};

Background background_of(const Probes& probes, int probe) {
  const int width = std::max(1, probes.columns / edge_share);
  PerView edges;  // Left and right by turns.
  for (int view = 0; view < probes.views(); ++view) {
    edges.push_back(mean_of(probes.line(probe, view).first(width)));
    edges.push_back(mean_of(probes.line(probe, view).last(width)));
  }
  Background background{.level = median(edges)};
  for (std::size_t i = 2; i < edges.size(); ++i) {
    background.variance +=
        (edges[i] - background.level) * (edges[i - 2] - background.level) / (2 * probes.views());
  }
  return background;
}

struct Moments {
  PerView masses;
  PerView firsts;
};

Moments moments_of(const Probes& probes, int probe, double level) {
  const double middle = (probes.columns - 1) / 2.0;
  Moments moments{PerView(probes.views()), PerView(probes.views())};
  for (int view = 0; view < probes.views(); ++view) {
    const std::span<const float> line = probes.line(probe, view);
    for (int column = 0; column < probes.columns; ++column) {
      moments.masses[view] += line[column] - level;
      moments.firsts[view] += (line[column] - level) * (column - middle);
    }
  }
  return moments;
}

}  // namespace

std::optional<MassFit> center_by_mass(const Probes& probes) {
  PerView cosine;
  PerView sine;
  for (const double angle : probes.angles) {
    cosine.push_back(std::cos(angle));
    sine.push_back(std::sin(angle));
  }
  sine = without(sine, cosine);  // This makes the two orthogonal.
  const auto remove_sinusoid = [&](const PerView& values) { return without(without(values, cosine), sine); };
  const PerView ones(probes.views(), 1.0);
  const PerView unit_offset = remove_sinusoid(ones);
  PerView effects;   // What a centre of 1 would leave in the moments, for all probes in a row,
  PerView leftover;  // and what is left in them.
  double mass_squares = 0;
  double change_squares = 0;  // How the masses vary, and how much of them the edges leave in doubt.
  for (int probe = 0; probe < probes.count(); ++probe) {
    const Background background = background_of(probes, probe);
    const Moments moments = moments_of(probes, probe, background.level);
    const double mass = dot(moments.masses, ones) / probes.views();
    const PerView changes = without(moments.masses, ones);
    mass_squares += mass * mass * probes.views();
    change_squares +=
        dot(changes, changes) + background.variance * probes.columns * probes.columns * probes.views();
    for (const double offset : unit_offset) effects.push_back(mass * offset);
    std::ranges::copy(remove_sinusoid(moments.firsts), std::back_inserter(leftover));
  }
  const double leverage = dot(effects, effects);
  const int freedom = probes.count() * (probes.views() - 2) - 1;
  if (leverage <= 0 || freedom < 1 ||
      change_squares > largest_mass_change * largest_mass_change * mass_squares) {
    return std::nullopt;
  }
  const PerView residuals = without(leftover, effects);
  const MassFit fit{.center = (probes.columns - 1) / 2.0 + dot(leftover, effects) / leverage,
                    .standard_error = std::sqrt(dot(residuals, residuals) / freedom / leverage)};
  const bool is_on_detector = fit.center >= 0 && fit.center <= probes.columns - 1;
  return is_on_detector && fit.standard_error <= largest_standard_error ? std::optional(fit) : std::nullopt;
}

}  // namespace traygrid::fbp
