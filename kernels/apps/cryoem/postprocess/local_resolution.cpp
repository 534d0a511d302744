#include "kernels/apps/cryoem/postprocess/local_resolution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/apps/cryoem/maps/resampling.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int bands = 12;
constexpr double coarsest_share = 0.3;  // Of the whole map's resolution,
constexpr double finest_share = 1.4;    // and so is the finest band.
// The window's deviation, in wavelengths of that resolution. A band then has about 150 independent numbers in
// it.
constexpr double window_wavelengths = 1.5;

Shells band_pass(int box, double middle, double width) {
  Shells gains;
  for (int shell = 0; shell <= box / 2; ++shell)
    gains.push_back(soft_edge(std::abs(shell - middle), 0, width));
  return gains;
}

}  // namespace

// The window leaves so few frequencies that a small box holds the correlations.
Map local_resolution(Engine& engine, const std::array<Spectrum, 2>& halves, double radius, const Box& box) {
  const double coarsest = coarsest_share * radius;
  const double step = (std::min<double>(finest_share * radius, box.nyquist()) - coarsest) / (bands - 1);
  const int size = least_box(box.size, static_cast<int>(coarsest + bands * step));
  const double window_width = radius / (std::numbers::sqrt2 * std::numbers::pi * window_wavelengths);
  const int small = least_box(size, static_cast<int>(5 * window_width));
  const auto in_window = [&](const Map& map) {
    return Spectrum::of_map(engine, map, size, small / 2)
        .in_box(small)
        .filtered(gaussian_pass(small, window_width))
        .pixels(engine);
  };

  Map reached(Box{small}.voxels(), static_cast<float>(coarsest));
  Map last(reached.size(), 1);  // The correlation in the last band, until it has failed.
  for (int band = 0; band < bands; ++band) {
    const Shells gains = band_pass(size, coarsest + band * step, std::max(1.5 * step, 1.5));
    Map products = halves[0].in_box(size).filtered(gains).pixels(engine);
    Map squares = halves[1].in_box(size).filtered(gains).pixels(engine);
    for (std::size_t i = 0; i < products.size(); ++i) {
      const float one = products[i];
      const float other = squares[i];
      products[i] = one * other;
      squares[i] = (one * one + other * other) / 2;
    }
    products = in_window(products);
    squares = in_window(squares);
    for (std::size_t i = 0; i < reached.size(); ++i) {
      if (last[i] < fsc_threshold) continue;
      const float here = squares[i] > 0 ? products[i] / squares[i] : 0;
      if (band > 0)
        reached[i] += static_cast<float>(step) *
                      (here >= fsc_threshold ? 1 : (last[i] - fsc_threshold) / (last[i] - here));
      last[i] = here;
    }
  }
  const auto [least, most] = std::ranges::minmax(reached);
  Map angstroms = resample(std::move(reached), 3, box.resized(small), box);
  for (float& voxel : angstroms) voxel = static_cast<float>(box.angstroms()) / std::clamp(voxel, least, most);
  return angstroms;
}

}  // namespace traygrid::cryoem
