// Filtered back-projection of parallel-beam sinograms on one device.
//
// Slices are n x n for n detector columns. Pixel (row r, column c) projects to the detector position
//   center + (c - n/2) cos(angle) - (r - n/2) sin(angle)
// with n/2 rounded down and the middle of the first detector pixel at 0. Values are attenuation per pixel.
#pragma once

#include <memory>
#include <span>
#include <vector>

namespace traygrid {
class Device;
}

namespace traygrid::fbp {

enum class Filter { ramp, shepp_logan, cosine, hamming, hann, parzen };

struct Geometry {
  int columns = 0;
  double center = 0;
  std::vector<double> angles;  // In radians, in any order.
  std::vector<double>
      weights;  // Each view's share of the half turn, in radians: pi / views for an even scan.
  Filter filter = Filter::ramp;
};

class Reconstructor {
 public:
  virtual ~Reconstructor() = default;
  // `sinograms` is [slice][view][column] of line integrals, and `slices` is [slice][row][column]. Any number
  // of slices will do; a multiple of `preferred_slices` is fastest.
  virtual void reconstruct(std::span<const float> sinograms, std::span<float> slices) = 0;
  virtual int preferred_slices() const = 0;
};

std::unique_ptr<Reconstructor> make_reconstructor(Device& device, const Geometry& geometry);

}  // namespace traygrid::fbp
