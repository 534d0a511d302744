#include "kernels/apps/tomography/center/center.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr double degree = std::numbers::pi / 180;
// Mirroring is the more exact on real scans, whose background drifts, while the gap that it must bridge is
// small.
constexpr double small_gap = 1.5 * degree;
// Mass is trusted over mirroring if its standard error is below this share of how far the rim moves in the
// gap.
constexpr double trusted_error_share = 0.025;
constexpr double tilt_series_tolerance = 0.3;  // Pixels.

constexpr std::uint64_t most_probes = 8;
constexpr std::uint64_t probe_pixels = 1 << 25;  // In all probes together.
constexpr int sampled_views = 3;
constexpr std::uint64_t sample_pixels = 1 << 26;  // The most to decode for a look at one view.
constexpr double least_structure = 0.25;          // Of the best row's.

// The variance of a line, times the square of the share of it that neighbouring pixels have in common. Noise
// has none in common.
double structure(std::span<const float> line) {
  const double mean = mean_of(line);
  double variance = 0;
  double covariance = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    variance += (line[i] - mean) * (line[i] - mean);
    covariance += (line[i] - mean) * (line[i - 1] - mean);
  }
  return covariance > 0 && variance > 0 ? covariance * covariance / variance : 0;
}

std::vector<double> structure_of_rows(const Scan& scan) {
  const Shape shape = scan.shape();
  std::vector<double> scores(shape.rows);
  if (shape.image_pixels() * scan.projections->block().images > sample_pixels) return scores;
  const SinogramReader reader(scan.with_few_fields(), {0, shape.rows}, 1);
  for (int sample = 0; sample < sampled_views; ++sample) {
    const int view = (2 * sample + 1) * shape.images / (2 * sampled_views);
    std::vector<float> image = reader.read({view, view + 1});
    repair(image, shape.columns);
    for (std::size_t row = 0; row < scores.size(); ++row) {
      scores[row] += structure(std::span(image).subspan(row * shape.columns, shape.columns));
    }
  }
  return scores;
}

}  // namespace

std::vector<int> choose_probe_rows(const Scan& scan) {
  const Shape shape = scan.shape();
  const std::vector<double> scores = structure_of_rows(scan);
  const double threshold = least_structure * std::ranges::max(scores);
  std::vector<int> candidates;
  for (int row = 0; row < shape.rows; ++row) {
    if (scores[row] >= threshold) candidates.push_back(row);
  }
  const std::uint64_t affordable = probe_pixels / Shape{shape.images, 1, shape.columns}.pixels();
  const std::size_t count =
      std::min<std::size_t>(std::clamp<std::uint64_t>(affordable, 1, most_probes), candidates.size());
  std::vector<int> rows(count);
  for (std::size_t i = 0; i < count; ++i) rows[i] = candidates[(2 * i + 1) * candidates.size() / (2 * count)];
  return rows;
}

std::optional<double> find_center(const Probes& probes) {
  const double gap = mirroring_gap(probes.angles);
  const std::optional<MassFit> fit = center_by_mass(probes);
  const bool is_fit_better =
      fit && gap > small_gap && fit->standard_error < trusted_error_share * gap * probes.columns / 2;
  if (gap <= widest_mirroring_gap && !is_fit_better) {
    if (const std::optional<double> center = center_by_mirroring(probes)) return center;
  }
  if (!fit) return std::nullopt;
  // A tilt series comes aligned about the middle column; the fit is too rough to correct that by a little.
  const int middle = probes.columns / 2;
  return gap > tilt_series_gap && std::abs(fit->center - middle) < tilt_series_tolerance ? middle
                                                                                         : fit->center;
}

}  // namespace traygrid::fbp
