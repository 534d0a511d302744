// The inner operations of list-mode reconstruction, which a device supplies.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "kernels/apps/pet/engine/ray.hpp"
#include "kernels/devices/device.hpp"

namespace traygrid::pet {

// Sums in single precision are started afresh for each batch, and a GPU is busy with one only briefly.
inline constexpr std::size_t batch_rays = 1 << 19;
inline constexpr std::size_t most_kept_rays = 1 << 25;

// No voxel in the field of view falls below this. Zero would be final, and denormal numbers are slow.
inline constexpr float least_activity = 1e-12F;
// A ray with a smaller integral misses the field of view.
inline constexpr float least_integral = 1e-25F;

// A voxel's next activity, from the events that are ascribed to it. Its gain is one over its sensitivity, or
// zero outside the field of view.
inline float activity_of(float counts, float gain) {
  return gain > 0 ? std::max(counts * gain, least_activity) : 0;
}

// The images that an engine holds. Their contents are undefined at first.
enum class Volume { image, gains, blurred, sums, scratch };
inline constexpr std::size_t volume_count = 5;

// Rays on the device. Its engine must outlive it.
class Batch {
 public:
  virtual ~Batch() = default;
};

// Of the rays that meet any activity.
struct Fit {
  double rays = 0;
  double log_integrals = 0;  // With the backgrounds.

  void operator+=(const Fit& other) {
    rays += other.rays;
    log_integrals += other.log_integrals;
  }
};

class Engine {
 public:
  virtual ~Engine() = default;

  // How many rays may stay on the device, beside one passing batch.
  virtual std::size_t room_rays() const = 0;
  // From one to `batch_rays`. If they have times of flight, `sigmas_per_mm` is one over the standard
  // deviation of their peaks; otherwise it is zero.
  virtual std::unique_ptr<Batch> hold(std::span<const Ray> rays, float sigmas_per_mm) = 0;

  virtual void write(Volume volume, const Image& image) = 0;
  virtual Image read(Volume volume) = 0;
  virtual void clear(Volume volume) = 0;

  // Makes each ray's weight one over the sum of its background and its integral through `volume`, or zero if
  // it meets no activity.
  virtual Fit project(Volume volume, Batch& batch) = 0;
  // Adds the rays to `sums`, each times its weight.
  virtual void back_project(const Batch& batch, Volume sums) = 0;
  // `taps[i]` weighs the two voxels that lie i away along `axis`. Beyond the grid there are zeros.
  virtual void convolve(Volume from, Volume to, int axis, const std::vector<float>& taps) = 0;
  // image = activity_of(factor * image * sums, gains)
  virtual void update(float factor) = 0;
};

// What a GPU needs beside the rays that stay on it.
std::size_t gpu_bytes(const Grid& grid);

std::unique_ptr<Engine> make_cpu_engine(const Grid& grid, int threads);
std::unique_ptr<Engine> make_gpu_engine(const Grid& grid, Gpu& gpu);

// The device must outlive it.
inline std::unique_ptr<Engine> make_engine(const Grid& grid, Device& device) {
  Gpu* gpu = device.gpu();
  return gpu != nullptr ? make_gpu_engine(grid, *gpu) : make_cpu_engine(grid, device.threads());
}

}  // namespace traygrid::pet
