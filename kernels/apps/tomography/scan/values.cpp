#include "kernels/apps/tomography/scan/values.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/scan/samples.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr int sampled_views = 3;
constexpr double near_share = 0.1;      // Of the range of values: levels that differ by less are the same.
constexpr double even_share = 0.03;     // Across air, the level changes by less.
constexpr double least_contrast = 0.3;  // Between the edges and the whole, in standard deviations.
constexpr double most_transmission = 1.2;

// The typical level at one edge of the detector, and a little further in.
struct Edge {
  double level = 0;
  double inward = 0;
};

struct Levels {
  double low = 0;
  double high = 0;
  Statistics all;
  Edge darker;
  Edge brighter;
  bool are_whole = false;

  bool has_even_air() const {
    return std::abs(brighter.level - brighter.inward) <= even_share * (high - low);
  }
};

Levels measure_levels(const ImageStack& views) {
  const int columns = views.shape().columns;
  std::vector<float> pixels;
  for (int sample = 0; sample < sampled_views; ++sample) {
    const std::vector<float> lines = sample_rows(views, sample * views.shape().images / sampled_views);
    if (std::ranges::min(lines) < std::ranges::max(lines))
      std::ranges::copy(lines, std::back_inserter(pixels));
  }
  if (pixels.empty()) return {};
  const int width = std::max(1, columns / 64);
  const auto level_at = [&](int first) {
    std::vector<double> levels;
    for (std::size_t start = first; start < pixels.size(); start += columns)
      levels.push_back(mean_of(std::span(pixels).subspan(start, width)));
    return median(levels);
  };
  const Edge left{level_at(0), level_at(columns / 16)};
  const Edge right{level_at(columns - width), level_at(columns - width - columns / 16)};
  return {.low = quantile(pixels, 0.002),
          .high = quantile(pixels, 0.98),
          .all = Statistics::of(pixels),
          .darker = left.level < right.level ? left : right,
          .brighter = left.level < right.level ? right : left,
          .are_whole = std::ranges::all_of(pixels, [](float value) { return value == std::round(value); })};
}

bool is_unity(double level) { return std::abs(level - 1) < 0.03; }

// Air lies at the edges, where it is even, and the object takes light away.
bool is_transmission(const Levels& levels, bool has_darks) {
  const double range = levels.high - levels.low;
  if (range <= 0 || levels.low < -near_share * range || std::abs(levels.darker.level) <= near_share * range)
    return false;
  const double contrast =
      ((levels.darker.level + levels.brighter.level) / 2 - levels.all.mean) / levels.all.standard_deviation();
  if (contrast < -least_contrast) return false;
  if (contrast > least_contrast && (is_unity(levels.brighter.level) || levels.has_even_air())) return true;
  if (contrast <= least_contrast && !levels.are_whole && !has_darks && levels.high > most_transmission)
    return false;
  throw bad_input(
      "the scan has no flat, and no air at its edges that would show what its values are: give --flat, or "
      "--values transmission if they fall with thickness, or --values integrals if they are to be taken as "
      "they are");
}

}  // namespace

void settle_values(Scan& scan, std::string_view choice) {
  const Levels levels = choice == "integrals" ? Levels{} : measure_levels(*scan.projections);
  const bool has_darks = scan.darks && mean_of(sample_rows(*scan.darks, 0)) != 0;
  if (choice != "transmission" && !is_transmission(levels, has_darks)) {
    scan.darks = nullptr;
    return;
  }
  if (levels.high <= 0) throw bad_input("--values transmission needs values above 0, but the scan has none");
  const bool shows_air = choice == "auto" || levels.has_even_air();
  const double brightest = shows_air ? levels.brighter.level : levels.high;
  const bool is_normalised = levels.high <= most_transmission;
  scan.air = is_normalised ? 1 : static_cast<float>(brightest);
  if (choice != "auto") return;
  scan.warnings.push_back(
      fmt::format("the scan has no flat and is brightest at its edges, so it was taken for transmission with "
                  "air at {:.5g} "
                  "and its logarithm was used; {}--values integrals takes it as it is",
                  scan.air, is_normalised ? "" : "--flat would also even out the beam, and "));
}

}  // namespace traygrid::fbp
