// A pixel's share of the back-projected misfit grows with the root of the number of views, and the weight
// must just outweigh it. The misfit is the noise or, in a clean scan, what square pixels get wrong of an
// edge, which is about the contrast across one pixel.
#include "kernels/apps/tomography/iterative/tv_weight.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

// At most `count` views, spread over the sinogram.
std::vector<std::span<const float>> sample_views(std::span<const float> sinogram, std::size_t columns,
                                                 std::size_t count) {
  const std::size_t views = sinogram.size() / columns;
  std::vector<std::span<const float>> sample(std::min(count, views));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = sinogram.subspan(i * views / sample.size() * columns, columns);
  return sample;
}

// The sum of a slice's squares over its sum. By Parseval's theorem, the first is pi times the mean product of
// a view with its ramp-filtered self. Written as a sum over differences, that ignores where a view is cut
// off.
double estimate_contrast(std::span<const float> sinogram, int columns) {
  constexpr std::size_t most_views = 8;
  constexpr std::size_t longest_lag = 512;
  double squares = 0;
  double mass = 0;
  for (const std::span<const float> view : sample_views(sinogram, columns, most_views)) {
    for (const float value : view) mass += std::abs(value);
    for (std::size_t lag = 1; lag < std::min(view.size(), longest_lag); lag += 2) {
      double sum = 0;
      for (std::size_t i = lag; i < view.size(); ++i) sum += std::pow(view[i] - view[i - lag], 2);
      squares += sum / (std::numbers::pi * static_cast<double>(lag * lag));
    }
  }
  return mass > 0 ? squares / mass : 0;
}

}  // namespace

// Fourth differences leave little of the object, and their median nothing of its edges. Few photons pass the
// object's middle, so each strip of the detector has a figure of its own, and counts by what it holds.
double estimate_noise(std::span<const float> sinogram, int columns) {
  constexpr std::size_t most_views = 64;
  constexpr int strips = 8;
  const double median_of_unit_noise = 0.6745 * std::sqrt(1 + 16 + 36 + 16 + 1);
  const auto views = sample_views(sinogram, columns, most_views);
  double variances = 0;
  double mass = 0;
  for (const Range strip : split({2, std::max(2, columns - 2)}, 1 + columns / strips)) {
    std::vector<float> differences;
    double own_mass = 0;
    for (const std::span<const float> view : views) {
      for (int i = strip.first; i < strip.end; ++i) {
        differences.push_back(
            std::abs(view[i - 2] + view[i + 2] - 4 * (view[i - 1] + view[i + 1]) + 6 * view[i]));
        own_mass += std::abs(view[i]);
      }
    }
    variances += own_mass * std::pow(median(std::move(differences)) / median_of_unit_noise, 2);
    mass += own_mass;
  }
  return mass > 0 ? std::sqrt(variances / mass) : 0;
}

TvWeight derive_tv_weight(std::span<const float> sinogram, int columns) {
  // A wider detector has more pixels to a feature, which then bears more smoothing.
  constexpr double columns_at_par = 256;
  const double noise = estimate_noise(sinogram, columns) * std::cbrt(columns / columns_at_par);
  const double contrast = estimate_contrast(sinogram, columns);
  return {std::sqrt(static_cast<double>(sinogram.size()) / columns) * std::max(noise, contrast), contrast};
}

}  // namespace traygrid::fbp
