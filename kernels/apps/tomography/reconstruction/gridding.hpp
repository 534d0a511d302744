// Spreads the spectra of views, which are spokes through the origin, onto a square grid of frequencies.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/apps/tomography/reconstruction/stages.hpp"

namespace traygrid::fbp {

inline constexpr int gridding_taps = 4;  // The cells that a sample reaches, each way.
inline constexpr int gridding_phase_bits = 9;
inline constexpr int gridding_fraction_bits = 32;

// For each fraction of a cell, the weight of each tap, twice over: for the real and the imaginary part.
struct alignas(64) GriddingWeights {
  float at[1 << gridding_phase_bits][2 * gridding_taps];
};

// Sample k lies at origin + k * step, in cells and fixed point, and reaches the cells from there on.
struct Spoke {
  std::int64_t column_step = 0;
  std::int64_t row_step = 0;
  const std::complex<float>* samples = nullptr;  // At sample 0.
};

struct Spokes {
  std::span<const Spoke> all;
  std::int64_t origin = 0;  // Both ways.
  int last_sample = 0;      // They go from minus this one.
};

// Adds all that reaches `rows` to `cells`, which has gridding_taps - 1 rows more on either side.
void spread_spokes(const Spokes& spokes, const GriddingWeights& weights, Extent rows,
                   std::complex<float>* cells, std::size_t pitch);

// products[k] = scale * one[k] * other[k]
void multiply_spectra(float scale, std::span<const std::complex<float>> one, const std::complex<float>* other,
                      std::complex<float>* products);

}  // namespace traygrid::fbp
