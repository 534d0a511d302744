// Filtered back-projection of parallel-beam sinograms on one device.
//
// Slices are n x n for n detector columns. Pixel (row r, column c) projects to the detector position
//   center + (c - n/2) cos(angle) - (r - n/2) sin(angle)
// with n/2 rounded down and the middle of the first detector pixel at 0. Values are attenuation per pixel.
// The whole square is computed, though only pixels that never leave the detector are fully measured.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/apps/tomography/reconstruction/region.hpp"

namespace traygrid {
class Device;
}

namespace traygrid::fbp {

inline constexpr int max_columns = 32768;

enum class Filter { ramp, shepp_logan, cosine, hamming, hann, parzen };

// `fourier` takes far less work than `direct`, and runs on the CPU whatever the device. It lacks the aliasing
// of linear interpolation, so the two differ in their finest noise. The others iterate, and are the work of a
// SliceSolver.
enum class Method { direct, fourier, sirt, cgls, tv };

// `fast` lets tensor cores work in half precision, within a relative L2 error of 1e-3.
enum class Precision { fast, full };

struct Geometry {
  int columns = 0;
  double center = 0;
  std::vector<double> angles;  // In radians, in any order.
  // Each view's share of the half turn, in radians: pi / views for an even scan.
  std::vector<double> weights;
  Filter filter = Filter::ramp;
  Method method = Method::direct;
  Precision precision = Precision::full;
  Region wanted;  // A device may leave the pixels outside it as they were.
};

class Stages;

class Reconstructor {
 public:
  // The device must outlive this. Throws bad_input for a geometry with no view or with too many columns, or
  // whose center lies more than the detector's width outside the detector.
  Reconstructor(Device& device, const Geometry& geometry);
  ~Reconstructor();

  // `sinograms` is [slice][view][column] of finite line integrals, and `slices` is [slice][row][column]. Any
  // number of slices will do; a multiple of `preferred_slices` is fastest, and so is memory from HostFloats.
  void reconstruct(std::span<const float> sinograms, std::span<float> slices);
  int preferred_slices() const;

 private:
  int columns_;
  int views_;
  std::unique_ptr<Stages> stages_;
};

}  // namespace traygrid::fbp
