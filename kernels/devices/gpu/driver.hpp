// What a GPU back end's module offers to the program that loads it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid {

// Every call may throw `unavailable`.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;
  // At least one: a back end without devices throws the reason.
  virtual int count_devices() = 0;
  // What is known of a device without running anything on it.
  virtual ComputePath describe(int ordinal) = 0;
  virtual std::unique_ptr<Gpu> open(int ordinal, int threads) = 0;
};

using GpuUuid = std::array<std::uint8_t, 16>;

// A card's identity, as nvidia-smi writes it: "GPU-" and the UUID.
std::string gpu_identity(const GpuUuid& uuid);

// The function that a module exports. Its name carries the version of this header and of gpu.hpp: count it up
// whenever either changes, so that a stale module is refused.
extern "C" GpuDriver* traygrid_gpu_driver_4();
inline constexpr const char* gpu_driver_symbol = "traygrid_gpu_driver_4";

}  // namespace traygrid
