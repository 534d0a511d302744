// What a device supplies to filtered back-projection.
//
// Devices work on a batch of slices side by side, with the slice index innermost, so that one position and
// one interpolation weight serve them all. They filter two slices at once, as the real and the imaginary part
// of one transform.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/devices/device.hpp"
#include "kernels/fbp/reconstruction/reconstructor.hpp"

namespace traygrid::fbp {

inline constexpr int batch_slices = 16;

struct Batch {
  int count = 0;                     // From 1 to batch_slices.
  std::span<const float> sinograms;  // [slice][view][column]
  std::span<float> slices;           // [slice][row][column]
};

struct Range {
  int first = 0;
  int count = 0;

  int end() const { return first + count; }
};

class Stages {
 public:
  virtual ~Stages() = default;
  // The most that the device has room for.
  virtual int views_at_once() const = 0;
  virtual int rows_at_once() const = 0;
  // Weights and filters these views, and keeps them in place of the last.
  virtual void filter(const Batch& batch, Range views) = 0;
  // Adds the views just filtered to these rows. The first view starts the rows afresh; after the last, they
  // are in `batch.slices`.
  virtual void back_project(const Batch& batch, Range views, Range rows) = 0;
};

std::unique_ptr<Stages> make_cpu_stages(const Geometry& geometry, int threads);
std::unique_ptr<Stages> make_gpu_stages(const Geometry& geometry, Gpu& gpu);

}  // namespace traygrid::fbp
