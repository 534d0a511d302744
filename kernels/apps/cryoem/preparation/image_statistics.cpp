#include "kernels/apps/cryoem/preparation/image_statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace traygrid::cryoem {
namespace {

// A pixel is an outlier if it passes all three of these limits. In Gaussian noise the second is 10
// deviations.
constexpr float least_deviations = 5;
constexpr float least_times_usual =
    5.1F;  // The usual distance from the median is that of 95 % of the pixels.
constexpr float least_times_neighbours = 4;

// One sum would wait for each addition, so there are several side by side.
using Lanes = std::array<float, 16>;

void for_each_in_lanes(std::span<const float> values, const auto& visit) {
  constexpr std::size_t lanes = std::tuple_size_v<Lanes>;
  for (; values.size() >= lanes; values = values.subspan(lanes)) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) visit(lane, values[lane]);
  }
  for (std::size_t lane = 0; lane < values.size(); ++lane) visit(lane, values[lane]);
}

float total_of(const Lanes& lanes) { return std::accumulate(lanes.begin(), lanes.end(), 0.0F); }

float quantile_of(std::vector<float>& values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

float median_around(std::span<const float> image, int box, int x, int y) {
  std::vector<float> around;
  for (int row = std::max(y - 1, 0); row <= std::min(y + 1, box - 1); ++row) {
    for (int column = std::max(x - 1, 0); column <= std::min(x + 1, box - 1); ++column) {
      if (row != y || column != x) around.push_back(image[row * box + column]);
    }
  }
  return quantile_of(around, 0.5);
}

// However sharp a peak of the particle is, it lifts the pixels beside it. Faulty pixels lift at most their
// fellows in a line or at a cluster's corner, which are two of the four.
bool has_shoulders(std::span<const float> image, int box, int index, float median) {
  constexpr float least_share = 0.12F;
  int lifted = 0;
  for (const int beside : {index - box, index - 1, index + 1, index + box}) {
    if (beside >= 0 && beside < box * box && (image[beside] - median) / (image[index] - median) > least_share)
      ++lifted;
  }
  return lifted > 2;
}

// This spares most images the search for their median, which is slow. The median is within one deviation of
// the mean, and a pixel has the fewest shoulders if the median is as near to it as can be.
bool may_have_outliers(std::span<const float> image, int box, const Moments& moments) {
  const float least_height = (least_deviations - 1) * moments.deviation;
  const float mean = moments.mean;
  for (int first = 0; first < box * box; first += box) {
    const float* row = &image[first];
    int high = 0;
#pragma omp simd reduction(+ : high)
    for (int x = 0; x < box; ++x) high += std::abs(row[x] - mean) > least_height ? 1 : 0;
    for (int x = 0; high > 0 && x < box; ++x) {
      const float height = row[x] - mean;
      if (std::abs(height) > least_height &&
          !has_shoulders(image, box, first + x, mean + std::copysign(moments.deviation, height)))
        return true;
    }
  }
  return false;
}

int replace_outliers(std::span<float> image, int box, const Moments& moments) {
  if (!may_have_outliers(image, box, moments)) return 0;
  std::vector<float> values(image.begin(), image.end());
  const float median = quantile_of(values, 0.5);
  for (float& value : values) value = std::abs(value - median);
  const float limit =
      std::max(least_times_usual * quantile_of(values, 0.95), least_deviations * moments.deviation);
  int replaced = 0;
  for (int i = 0; i < box * box; ++i) {
    const float height = std::abs(image[i] - median);
    if (height <= limit || has_shoulders(image, box, i, median)) continue;
    const float around = median_around(image, box, i % box, i / box);
    if (height <= least_times_neighbours * std::abs(around - median)) continue;
    image[i] = around;
    ++replaced;
  }
  return replaced;
}

}  // namespace

// Sums are taken from the first pixel and then from the mean, so that a large offset costs no precision.
Moments Moments::of(std::span<const float> pixels) {
  const float first = pixels[0];
  const auto count = static_cast<float>(pixels.size());
  Lanes sums{};
  for_each_in_lanes(pixels, [&](std::size_t lane, float value) { sums[lane] += value - first; });
  const float mean = first + total_of(sums) / count;
  Lanes squares{};
  Lanes peaks{};
  for_each_in_lanes(pixels, [&](std::size_t lane, float value) {
    const float square = (value - mean) * (value - mean);
    squares[lane] += square;
    peaks[lane] = peaks[lane] > square ? peaks[lane] : square;
  });
  return {mean, std::sqrt(total_of(squares) / count), std::sqrt(std::ranges::max(peaks))};
}

// The corners are symmetric about the middle, so the mean and the two slopes are fitted one by one.
Corners Corners::of(std::span<const float> image, int box) {
  const float radius = static_cast<float>(box) / 2;
  const float first = image[0];
  double count = 0;
  double sum = 0;
  double squares = 0;
  double by_x = 0;
  double by_y = 0;
  double inertia = 0;
  for (int y = 0; y < box; ++y) {
    const float height = static_cast<float>(y) + 0.5F - radius;
    const auto margin = static_cast<int>(radius - std::sqrt(radius * radius - height * height));
    const float* left = &image[static_cast<std::size_t>(y) * box];
    const float* right = left + box - margin;
    float row_sum = 0;
    float row_squares = 0;
    float row_by_x = 0;
#pragma omp simd reduction(+ : row_sum, row_squares, row_by_x)
    for (int x = 0; x < margin; ++x) {
      const float low = left[x] - first;
      const float high = right[x] - first;
      const float place = static_cast<float>(x) + 0.5F;
      row_sum += low + high;
      row_squares += low * low + high * high;
      row_by_x += low * (place - radius) + high * (place + radius - static_cast<float>(margin));
    }
    count += 2 * margin;
    sum += row_sum;
    squares += row_squares;
    by_x += row_by_x;
    by_y += row_sum * height;
    inertia += 2.0 * margin * height * height;
  }
  const double left_over = squares - sum * sum / count - (by_x * by_x + by_y * by_y) / inertia;
  return {static_cast<float>(first + sum / count), static_cast<float>(by_x / inertia),
          static_cast<float>(by_y / inertia),
          static_cast<float>(std::sqrt(std::max(left_over, 0.0) / count))};
}

float noise_of(const Moments& moments, const Corners& corners) {
  constexpr float least_share = 0.3F;
  return std::max(corners.deviation, least_share * moments.deviation);
}

// Each pass takes a layer off a cluster, and uncovers the outliers that larger ones hid.
int remove_outliers(std::span<float> image, int box, Moments& moments) {
  constexpr int most_passes = 8;
  int total = 0;
  for (int pass = 0; pass < most_passes && moments.peak > least_deviations * moments.deviation; ++pass) {
    const int replaced = replace_outliers(image, box, moments);
    if (replaced == 0) break;
    total += replaced;
    moments = Moments::of(image);
  }
  return total;
}

void level(std::span<float> image, int box, const Corners& plane, float gain) {
  const float middle = static_cast<float>(box - 1) / 2;
  const float slope = plane.slope_x;
  for (int y = 0; y < box; ++y) {
    const float start = plane.mean + plane.slope_y * (static_cast<float>(y) - middle) - slope * middle;
    float* row = &image[static_cast<std::size_t>(y) * box];
#pragma omp simd
    for (int x = 0; x < box; ++x) row[x] = (row[x] - start - slope * static_cast<float>(x)) * gain;
  }
}

// The halo that a CTF or a sharpening leaves is wide but shallow, so the cubes are those of the particle.
bool is_dark(std::span<const float> values) {
  constexpr double least_share = 0.3;
  std::vector<float> sorted(values.begin(), values.end());
  const double median = quantile_of(sorted, 0.5);
  double cubes = 0;
  double magnitudes = 0;
  for (const float value : values) {
    const double cube = (value - median) * (value - median) * (value - median);
    cubes += cube;
    magnitudes += std::abs(cube);
  }
  return cubes < -least_share * magnitudes;
}

}  // namespace traygrid::cryoem
