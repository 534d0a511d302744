// What a device supplies to filtered back-projection.
//
// In the direct method, devices work on a batch of slices side by side, with the slice index innermost, so
// that one position and one interpolation weight serve them all. They filter two slices at once, as the real
// and the imaginary part of one transform.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <numbers>
#include <span>
#include <vector>

#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"
#include "kernels/devices/device.hpp"

namespace traygrid::fbp {

inline constexpr int batch_slices = 16;

struct Batch {
  int count = 0;                     // From 1 to `slices_at_once`.
  std::span<const float> sinograms;  // [slice][view][column]
  std::span<float> slices;           // [slice][row][column]
};

struct Extent {
  int first = 0;
  int count = 0;

  int end() const { return first + count; }
};

inline std::vector<Extent> pieces_of(Extent range, int longest) {
  std::vector<Extent> parts;
  for (int first = range.first; first < range.end(); first += longest)
    parts.push_back({first, std::min(longest, range.end() - first)});
  return parts;
}

// How many bins from the axis any tile reaches, with those that hang over the slice's edge.
inline int reach_in_bins(int columns, int tile_side) {
  return static_cast<int>(std::numbers::sqrt2 * (columns / 2.0 + tile_side)) + 2;
}

class Stages {
 public:
  virtual ~Stages() = default;
  virtual int slices_at_once() const { return batch_slices; }
  // The most that the device has room for.
  virtual int views_at_once() const = 0;
  virtual int rows_at_once() const = 0;
  // Weights and filters these views, and keeps them in place of the last.
  virtual void filter(const Batch& batch, Extent views) = 0;
  // Adds the views just filtered to these rows. The first view starts the rows afresh; after the last, they
  // are on their way to `batch.slices`.
  virtual void back_project(const Batch& batch, Extent views, Extent rows) = 0;
  // Waits until all batches so far have arrived.
  virtual void finish() {}
};

std::unique_ptr<Stages> make_cpu_stages(const Geometry& geometry, int threads);
std::unique_ptr<Stages> make_fourier_stages(const Geometry& geometry, int threads);
std::unique_ptr<Stages> make_gpu_stages(const Geometry& geometry, Gpu& gpu);

}  // namespace traygrid::fbp
