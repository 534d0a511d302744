// Two things show the axis. Opposite views are mirror images about it. And the mass in each plane across it
// is the same in all views, as long as they show the whole object. Either is tried at many angles on small
// images, and then at a few on ever larger ones.
#include "kernels/apps/tomography/center/axis.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "kernels/apps/tomography/center/center.hpp"
#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr int least_side = 16;
constexpr int coarsest_side = 128;
constexpr int finest_side = 1024;
constexpr std::uint64_t most_decoded_pixels = 1 << 29;  // For a look at one view.
constexpr double most_lean_degrees = 10;
constexpr double least_movement = 0.5;  // Of the image's rim, in pixels. A smaller lean is left alone.

// Line integrals.
struct Views {
  Shape shape;
  std::vector<double> angles;
  std::vector<float> pixels;  // [view][row][column]
  std::vector<int> telling_rows;

  int side() const { return std::max(shape.rows, shape.columns); }
  std::span<const float> image(int view) const {
    return std::span(pixels).subspan(view * shape.image_pixels(), shape.image_pixels());
  }
};

// The views at several sizes, the smallest first.
using Pyramid = std::vector<Views>;
using Score = std::function<double(const Views&, double degrees)>;  // Less is better.

Views halved(const Views& views) {
  Views half{{views.shape.images, views.shape.rows / 2, views.shape.columns / 2}, views.angles};
  half.pixels.reserve(half.shape.pixels());
  const std::size_t pitch = views.shape.columns;
  for (int view = 0; view < half.shape.images; ++view) {
    for (std::size_t row = 0; row + 1 < static_cast<std::size_t>(views.shape.rows); row += 2) {
      const float* upper = &views.image(view)[row * pitch];
      for (std::size_t x = 0; x + 1 < pitch; x += 2)
        half.pixels.push_back((upper[x] + upper[x + 1] + upper[pitch + x] + upper[pitch + x + 1]) / 4);
    }
  }
  return half;
}

// Interpolation would smooth noise away at every angle but 0, and so favour a lean. This does it beforehand.
void smooth_down_columns(Views& views) {
  const std::size_t pitch = views.shape.columns;
  for (int view = 0; view < views.shape.images; ++view) {
    const auto image =
        std::span(views.pixels).subspan(view * views.shape.image_pixels(), views.shape.image_pixels());
    for (std::size_t i = 0; i + pitch < image.size(); ++i) image[i] = (image[i] + image[i + pitch]) / 2;
    for (std::size_t i = image.size() - 1; i >= pitch; --i) image[i] = (image[i] + image[i - pitch]) / 2;
  }
}

// They are spread over the first view, most densely where it has the most detail.
std::vector<int> choose_telling_rows(const Views& views) {
  constexpr int most_rows = 32;
  const std::size_t columns = views.shape.columns;
  std::vector<double> detail(views.shape.rows);
  for (std::size_t row = 0; row < detail.size(); ++row) {
    const auto line = views.image(0).subspan(row * columns, columns);
    for (std::size_t x = 1; x < columns; ++x) detail[row] += std::abs(line[x] - line[x - 1]);
  }
  std::partial_sum(detail.begin(), detail.end(), detail.begin());
  std::vector<int> rows;
  for (int i = 0; i < most_rows; ++i) {
    const auto row = static_cast<int>(
        std::ranges::lower_bound(detail, (i + 0.5) / most_rows * detail.back()) - detail.begin());
    if (rows.empty() || row != rows.back()) rows.push_back(row);
  }
  return rows;
}

Pyramid read_pyramid(Scan scan, const std::vector<int>& chosen) {
  scan.axis_degrees = 0;
  const Shape shape = scan.shape();
  const SinogramReader reader(scan.with_few_fields(), {0, shape.rows}, 1);
  Views views{{static_cast<int>(chosen.size()), shape.rows, shape.columns}};
  views.pixels.resize(views.shape.pixels());
  for (const int view : chosen) {
    reader.read(
        {view, view + 1},
        std::span(views.pixels).subspan(views.angles.size() * shape.image_pixels(), shape.image_pixels()));
    views.angles.push_back(scan.angles[view]);
  }
  repair(views.pixels, shape.columns);
  Pyramid pyramid;
  pyramid.push_back(std::move(views));
  while (pyramid[0].side() > coarsest_side &&
         std::min(pyramid[0].shape.rows, pyramid[0].shape.columns) >= 2 * least_side)
    pyramid.insert(pyramid.begin(), halved(pyramid[0]));
  while (pyramid.size() > 1 && pyramid.back().side() > finest_side) pyramid.pop_back();
  for (Views& level : pyramid) {
    smooth_down_columns(level);
    level.telling_rows = choose_telling_rows(level);
  }
  return pyramid;
}

double mirror_score(const Views& views, double degrees) {
  const Turning turning(views.shape, degrees);
  const auto [count, rows, columns] = views.shape;
  std::vector<float> lines(views.telling_rows.size() * count * columns);
  std::span<float> rest = lines;
  for (const int row : views.telling_rows) {
    for (int view = 0; view < count; ++view, rest = rest.subspan(columns))
      turning.turn_row(views.image(view), views.image(view), {0, rows}, row, rest.first(columns));
  }
  return mirror_mismatch({columns, views.angles, lines});
}

// The mass above the level of the image's border, summed across the axis.
std::vector<double> mass_along_axis(std::span<const float> image, Shape shape, double degrees) {
  const std::size_t columns = shape.columns;
  std::vector<float> border(image.begin(), image.begin() + shape.columns);
  std::ranges::copy(image.last(columns), std::back_inserter(border));
  for (std::size_t start = 0; start < image.size(); start += columns)
    border.insert(border.end(), {image[start], image[start + columns - 1]});
  const float background = median(border);
  const double reach = std::hypot(shape.rows, shape.columns) / 2;
  const double sine = std::sin(degrees * degree);
  const double cosine = std::cos(degrees * degree);
  std::vector<double> masses(static_cast<std::size_t>(2 * reach) + 2);
  for (int row = 0; row < shape.rows; ++row) {
    double place = reach + (row - (shape.rows - 1) / 2.0) * cosine + (shape.columns - 1) / 2.0 * sine;
    for (const float value : image.subspan(row * columns, columns)) {
      const auto bin = static_cast<int>(place);
      masses[bin] += (value - background) * (bin + 1 - place);
      masses[bin + 1] += (value - background) * (place - bin);
      place -= sine;
    }
  }
  return masses;
}

double mass_score(const Views& views, double degrees) {
  double squares = 0;
  std::vector<double> sums;
  for (int view = 0; view < views.shape.images; ++view) {
    const std::vector<double> masses = mass_along_axis(views.image(view), views.shape, degrees);
    sums.resize(masses.size());
    std::ranges::transform(sums, masses, sums.begin(), std::plus());
    squares += std::inner_product(masses.begin(), masses.end(), masses.begin(), 0.0);
  }
  constexpr double rounding = 1e-8;  // Differences below this share say nothing.
  return (1 + rounding) * squares -
         std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / views.shape.images;
}

struct Best {
  double degrees = 0;
  double score = 0;
};

// Steps move the rim by half a pixel.
Best search(const Views& views, const Score& score, double middle, double reach) {
  const double step = 1 / degree / views.side();
  const int steps = std::max(2, static_cast<int>(reach / step));
  std::vector<double> scores;
  for (int i = -steps; i <= steps; ++i) scores.push_back(score(views, middle + i * step));
  const auto best = std::min_element(scores.begin() + 1, scores.end() - 1);
  const double bend = best[-1] - 2 * best[0] + best[1];
  const double offset = bend > 0 ? std::clamp((best[-1] - best[1]) / (2 * bend), -1.0, 1.0) : 0;
  return {middle + (static_cast<double>(best - scores.begin() - steps) + offset) * step, *best};
}

// The best angle within `reach`, if at some size its score is below `gain` times that of the angle 0. Sizes
// at which no score is below `worst` do not count; nothing is returned if that goes for all.
std::optional<double> refine(const Pyramid& pyramid, const Score& score, double reach, double gain,
                             double worst) {
  std::optional<double> degrees;
  bool is_better = false;
  for (const Views& views : pyramid) {
    const Best best =
        degrees ? search(views, score, *degrees, 3 / degree / views.side()) : search(views, score, 0, reach);
    // Larger images are noisier, and are believed over smaller ones only while they match well.
    if (best.score > (degrees ? worst / 3 : worst)) break;
    degrees = best.degrees;
    is_better = is_better || best.score < gain * score(views, 0);
  }
  return degrees && !is_better ? 0 : degrees;
}

std::optional<double> lean_by_mirroring(const Scan& scan) {
  constexpr double gain = 0.85;
  const double gap = mirroring_gap(scan.angles);
  if (gap > widest_mirroring_gap) return std::nullopt;
  const Shape shape = scan.projections->shape();
  const double reach = std::min(most_lean_degrees, 1 / degree * shape.rows / shape.columns);
  const std::optional<double> lean =
      refine(read_pyramid(scan, seam_views(scan.angles)), mirror_score, reach, gain, worst_mirror_mismatch);
  // Between views that are not quite opposite, a slanting object turns by up to half the gap.
  return lean && std::abs(*lean) * degree < gap / 2 ? 0 : lean;
}

// A label may have either sign, and an aligned series keeps the label of the raw one.
double axis_by_mass(const Scan& scan) {
  constexpr int sampled_views = 5;
  constexpr double gain_over_label = 0.5;
  constexpr double gain_over_upright = 0.1;
  std::vector<int> chosen(sampled_views);
  for (int i = 0; i < sampled_views; ++i)
    chosen[i] = (2 * i + 1) * static_cast<int>(scan.angles.size()) / (2 * sampled_views);
  const Pyramid pyramid = read_pyramid(scan, chosen);
  if (scan.axis_degrees == 0) return refine(pyramid, mass_score, 92, gain_over_upright, HUGE_VAL).value_or(0);
  const auto score = [&](double degrees) { return mass_score(pyramid[0], degrees); };
  const double other = std::ranges::min({0.0, -scan.axis_degrees}, {}, score);
  return score(other) < gain_over_label * score(scan.axis_degrees) ? other : scan.axis_degrees;
}

}  // namespace

bool has_views_at_hand(const Scan& scan) {
  return scan.projections->shape().image_pixels() * scan.projections->block().images <= most_decoded_pixels;
}

double find_axis_degrees(const Scan& scan) {
  const Shape shape = scan.projections->shape();
  if (std::min(shape.rows, shape.columns) < least_side || !has_views_at_hand(scan)) return scan.axis_degrees;
  const std::optional<double> lean = scan.axis_degrees == 0 ? lean_by_mirroring(scan) : std::nullopt;
  const double degrees = lean ? *lean : axis_by_mass(scan);
  const double movement = std::abs(degrees) * degree * std::max(shape.rows, shape.columns) / 2;
  return movement < least_movement ? 0 : std::round(degrees * 1000) / 1000;
}

}  // namespace traygrid::fbp
