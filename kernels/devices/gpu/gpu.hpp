// What host code sees of a CUDA or OpenCL device, so that it is written once for both.
//
// Transfers and kernels take effect in the order of their calls. One thread at a time may use a Gpu and what
// it made, and the Gpu must outlive what it made. Every failure is thrown as `unavailable`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/devices/device.hpp"
#include "kernels/devices/gpu/launch_pace.hpp"

namespace traygrid {

using GpuSeconds = std::chrono::duration<double>;

class GpuBuffer {
 public:
  virtual ~GpuBuffer() = default;
  // The host's memory is free for other use as soon as these return.
  virtual void write(std::size_t offset_bytes, std::span<const std::byte> bytes) = 0;
  virtual void read(std::size_t offset_bytes, std::span<std::byte> bytes) = 0;
  // Any threads may call this at any time, and it runs beside the kernels, none of which may be using the
  // buffer. The bytes have arrived when it returns.
  virtual void write_aside(std::size_t offset_bytes, std::span<const std::byte> bytes) = 0;
  // These may return at once, and then run beside the kernels that do not use this buffer. The host's memory,
  // best from `Gpu::allocate_host`, is in use until `Gpu::finish_transfers`.
  virtual void start_write(std::size_t offset_bytes, std::span<const std::byte> bytes) {
    write(offset_bytes, bytes);
  }
  virtual void start_read(std::size_t offset_bytes, std::span<std::byte> bytes) { read(offset_bytes, bytes); }
};

struct GpuGrid {
  int groups_x = 1;
  int groups_y = 1;  // At most 65,535.
  int group_threads = 1;
  double group_work = 1;  // If a kernel's groups do more in some launches than in others, how much they do.
};

// The groups of a grid that one launch runs.
struct GpuSlice {
  int first_x = 0;
  int first_y = 0;
  GpuGrid grid;
};

// Each must have exactly the type of the kernel's parameter.
using GpuArgument = std::variant<const GpuBuffer*, std::int32_t, std::int64_t, float>;

class GpuKernel {
 public:
  virtual ~GpuKernel() = default;

 protected:
  explicit GpuKernel(bool can_be_sliced) : can_be_sliced_(can_be_sliced) {}

 private:
  friend class Gpu;
  virtual int max_group_threads() const = 0;
  virtual void enqueue(const GpuSlice& slice, std::span<const GpuArgument> arguments) = 0;
  // Also waits for the kernel, and says how long it ran by the device's own clock.
  virtual GpuSeconds run_timed(const GpuSlice& slice, std::span<const GpuArgument> arguments) = 0;

  bool can_be_sliced_;
  LaunchPace pace_;
  std::chrono::steady_clock::time_point next_timing_;
};

// Kernels as `traygrid_gpu_code` in cmake/gpu.cmake embeds them.
struct GpuCode {
  std::string_view source;  // For OpenCL.
  std::string_view fatbin;  // For CUDA.

  // Whether its kernels learn their place in the grid from the words of portable.h alone.
  bool can_be_sliced() const;
};

// It must outlive its kernels.
class GpuProgram {
 public:
  virtual ~GpuProgram() = default;
  virtual std::unique_ptr<GpuKernel> kernel(const std::string& name) = 0;
};

struct GpuLimits {
  std::size_t memory_bytes = 0;  // What all buffers together may take.
  std::size_t buffer_bytes = 0;  // What one may take.
  int group_threads = 0;
  bool takes_host_memory = false;  // It is integrated, and has no memory of its own.
};

class Gpu : public Device {
 public:
  int threads() const final { return threads_; }
  Gpu* gpu() final { return this; }

  const GpuLimits& limits() const { return limits_; }
  // Lowers the limits, so that work is split as for a lesser device.
  void restrict_to(const GpuLimits& limits);

  virtual std::unique_ptr<GpuProgram> load(const GpuCode& code) = 0;
  // Its contents are undefined.
  std::unique_ptr<GpuBuffer> allocate(std::size_t bytes);

  // Memory on the host that transfers reach at full speed. Its contents are undefined.
  virtual std::shared_ptr<float[]> allocate_host(std::size_t count) {
    return std::shared_ptr<float[]>(new float[count]);
  }
  virtual void finish_transfers() {}

  // A new buffer that holds these values.
  template <typename Value>
  std::unique_ptr<GpuBuffer> upload(const std::vector<Value>& values) {
    auto buffer = allocate(values.size() * sizeof(Value));
    buffer->write(0, std::as_bytes(std::span(values)));
    return buffer;
  }

  // The largest group that this kernel can have here, as a power of two.
  int max_group_threads(const GpuKernel& kernel) const;
  // May return before the kernel has run. It runs in slices if it would take long.
  void launch(GpuKernel& kernel, const GpuGrid& grid, std::initializer_list<GpuArgument> arguments);
  // This is for a simulator, which finds races only within one launch.
  void keep_launches_whole() { slices_launches_ = false; }
  // How long the kernels that `work` launches take, leaving out the transfers.
  GpuSeconds time_kernels(const std::function<void()>& work);

 protected:
  Gpu(const GpuLimits& limits, int threads) : limits_(limits), threads_(threads) {}

 private:
  virtual std::unique_ptr<GpuBuffer> make_buffer(std::size_t bytes) = 0;
  void run_timed(GpuKernel& kernel, const GpuSlice& slice, std::span<const GpuArgument> arguments);

  GpuLimits limits_;
  int threads_;
  bool slices_launches_ = true;
  std::optional<GpuSeconds> kernel_time_;  // Set while kernels are being timed.
};

}  // namespace traygrid
