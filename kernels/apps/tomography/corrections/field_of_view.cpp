#include "kernels/apps/tomography/corrections/field_of_view.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/apps/tomography/scan/angles.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;

// These are shares of the highest level in the mean view.
constexpr double deep_level = 0.5;
constexpr double notable_level = 0.1;
constexpr double notable_rise = 0.02;

constexpr int strips = 32;
constexpr std::size_t most_sampled_views = 128;
constexpr double noise_margin = 6;

// The columns whose mean is an edge's level.
int edge_width(int columns) { return std::max(1, columns / 256); }

// Air need not read as 0, but it is low, level, and the same in all views.
bool is_cut(const std::vector<double>& edge, double rise, double peak) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < edge.size(); ++i) steps.push_back(std::abs(edge[i] - edge[i - 1]));
  const double noise = noise_margin * median(steps);
  const double level = median(edge) - noise / std::sqrt(edge.size());
  const double swing = quantile(edge, 0.95) - quantile(edge, 0.05) - noise;
  return level > deep_level * peak || swing > notable_level * peak ||
         (level > notable_level * peak && rise > notable_rise * peak);
}

}  // namespace

CutEdges find_cut_edges(const Probes& probes) {
  const std::vector<int> order = views_by_angle(probes.angles);
  const std::size_t count = std::min(order.size(), most_sampled_views);
  const auto levels = [&](int probe, int first, int width) {
    std::vector<double> of_views(count);
    for (std::size_t i = 0; i < count; ++i)
      of_views[i] = mean_of(probes.line(probe, order[i * order.size() / count]).subspan(first, width));
    return of_views;
  };
  double peak = 0;
  for (int probe = 0; probe < probes.count(); ++probe) {
    for (const Range strip : split({0, probes.columns}, std::max(1, probes.columns / strips)))
      peak = std::max(peak, std::abs(median(levels(probe, strip.first, strip.size()))));
  }
  const int width = edge_width(probes.columns);
  const auto is_cut_at = [&](int column, int inward) {
    for (int probe = 0; probe < probes.count(); ++probe) {
      const std::vector<double> edge = levels(probe, column, width);
      if (is_cut(edge, median(levels(probe, column + inward, width)) - median(edge), peak)) return true;
    }
    return false;
  };
  return {is_cut_at(0, probes.columns / strips), is_cut_at(probes.columns - width, -probes.columns / strips)};
}

bool is_whole_turn(std::span<const double> angles) {
  constexpr double widest_gap = pi / 6;
  std::vector<double> folded(angles.size());
  std::ranges::transform(angles, folded.begin(), [](double angle) { return std::remainder(angle, 2 * pi); });
  std::ranges::sort(folded);
  folded.push_back(folded[0] + 2 * pi);
  return std::ranges::adjacent_find(
             folded, [](double one, double next) { return next - one > widest_gap; }) == folded.end();
}

int stitched_columns(int columns, double center) {
  return static_cast<int>(std::lround(2 * std::max(center + 0.5, columns - 0.5 - center)));
}

Stitching::Stitching(int columns, int wide_columns, double center)
    : wide_columns_(wide_columns),
      offset_(2 * center > columns - 1 ? 0 : wide_columns - columns),
      wide_center_(center + offset_),
      gains_(columns) {
  const double to_near_edge = offset_ == 0 ? std::max(columns - 1 - center, 0.5) : -std::max(center, 0.5);
  for (int column = 0; column < columns; ++column)
    gains_[column] =
        static_cast<float>(1 - std::sin(pi / 2 * std::clamp((column - center) / to_near_edge, -1.0, 1.0)));
}

// Halving the angles lays the whole turn onto the half turn that `view_weights` shares out.
std::vector<double> Stitching::weights(std::span<const double> angles) {
  std::vector<double> halves(angles.size());
  std::ranges::transform(angles, halves.begin(), [](double angle) { return angle / 2; });
  return view_weights(halves);
}

void Stitching::widen(std::span<const float> lines, std::span<float> wide_lines) const {
  std::ranges::fill(wide_lines, 0.0F);
  for (std::size_t line = 0; line < lines.size() / gains_.size(); ++line) {
    std::ranges::transform(lines.subspan(line * gains_.size(), gains_.size()), gains_,
                           &wide_lines[line * wide_columns_ + offset_], std::multiplies());
  }
}

// The ramp filter is the square root of the negative Laplacian. For any padding g outside [-1, 1], Riesz's
// kernel gives the function h inside with which g filters to 0 there:
//   h(x) = sqrt(1 - x^2) / pi * integral of g(y) / (sqrt(y^2 - 1) |y - x|) dy.
// So on the detector, a padded view filters to the same as the view less h. The integral takes y = cosh u.
Padding::Padding(int columns) : from_left_(columns), from_right_(columns) {
  constexpr int steps = 512;
  const double step = std::acosh(2.0) / steps;
  for (int i = 0; i < steps; ++i) {
    const double y = std::cosh((i + 0.5) * step);
    const double weight = std::pow(std::cos(pi / 2 * (y - 1)), 2) * step / pi;
    for (int column = 0; column < columns; ++column) {
      const double x = (2 * column + 1 - columns) / (columns + 0.5);
      from_right_[column] += static_cast<float>(weight * std::sqrt(1 - x * x) / (y - x));
    }
  }
  std::ranges::reverse_copy(from_right_, from_left_.begin());
}

void Padding::apply(std::span<float> lines) const {
  const std::size_t columns = from_left_.size();
  const int width = edge_width(static_cast<int>(columns));
  for (std::size_t start = 0; start < lines.size(); start += columns) {
    const std::span<float> line = lines.subspan(start, columns);
    const auto left = static_cast<float>(mean_of(line.first(width)));
    const auto right = static_cast<float>(mean_of(line.last(width)));
#pragma omp simd
    for (std::size_t i = 0; i < columns; ++i) line[i] -= left * from_left_[i] + right * from_right_[i];
  }
}

}  // namespace traygrid::fbp
