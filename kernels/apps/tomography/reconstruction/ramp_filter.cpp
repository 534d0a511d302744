#include "kernels/apps/tomography/reconstruction/ramp_filter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/devices/fft.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;

std::size_t transform_length(const Geometry& geometry) {
  constexpr double interpolation_bins = 2;
  const double axis_to_corner = std::numbers::sqrt2 * geometry.columns / 2;
  const double axis_to_far_edge = std::max(geometry.center, geometry.columns - 1 - geometry.center);
  const auto longest_lag = static_cast<std::size_t>(axis_to_corner + axis_to_far_edge + interpolation_bins);
  return std::max<std::size_t>(shortest_filter, std::bit_ceil(2 * longest_lag + 1));
}

// `x` is the frequency as a share of the Nyquist frequency.
double window(Filter filter, double x) {
  switch (filter) {
    case Filter::ramp: break;
    case Filter::shepp_logan: return x == 0 ? 1 : std::sin(pi * x / 2) / (pi * x / 2);
    case Filter::cosine: return std::cos(pi * x / 2);
    case Filter::hamming: return 0.54 + 0.46 * std::cos(pi * x);
    case Filter::hann: return 0.5 + 0.5 * std::cos(pi * x);
    case Filter::parzen: return x <= 0.5 ? 1 - 6 * x * x * (1 - x) : 2 * std::pow(1 - x, 3);
  }
  return 1;
}

}  // namespace

std::vector<float> filter_response(const Geometry& geometry) {
  return filter_response(geometry.filter, transform_length(geometry));
}

std::vector<float> filter_response(Filter filter, std::size_t length) {
  // In double precision: at low frequencies, where views are strongest, the response is a small difference.
  Fft<double> fft(length);
  const auto ramp = fft.values();
  ramp[0] = 0.25;
  for (std::size_t lag = 1; lag < length / 2; lag += 2) {
    ramp[lag] = ramp[length - lag] = -1 / std::pow(pi * static_cast<double>(lag), 2);
  }
  fft.forward();

  std::vector<float> response(length);
  const auto size = static_cast<double>(length);
  for (std::size_t k = 0; k < length; ++k) {
    const double frequency = 2 * static_cast<double>(std::min(k, length - k)) / size;
    response[k] = static_cast<float>(ramp[k].real() * window(filter, frequency) / size);
  }
  return response;
}

}  // namespace traygrid::fbp
