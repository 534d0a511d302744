// Filtered back-projection in plain double precision, straight from its definition, and objects to try it on.
// It shares no code with the kernels and uses no Fourier transform.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"

namespace traygrid::fbp::oracle {

inline constexpr std::array all_filters{Filter::ramp,    Filter::shepp_logan, Filter::cosine,
                                        Filter::hamming, Filter::hann,        Filter::parzen};

// Views spread evenly over half a turn.
Geometry even_scan(int columns, int views, double center);

struct Disc {
  double x = 0;  // Columns and rows from the slice's middle pixel.
  double y = 0;
  double radius = 0;
  double attenuation = 0;
};

// The disc's exact line integrals, [view][column].
std::vector<float> project(const Geometry& geometry, const Disc& disc);

// Some rows of the slice of one sinogram, [row][column].
std::vector<double> reconstruct(const Geometry& geometry, std::span<const float> sinogram,
                                std::span<const int> rows);

// The whole slice.
std::vector<double> reconstruct(const Geometry& geometry, std::span<const float> sinogram);

}  // namespace traygrid::fbp::oracle
