// The device that a pack computes on.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/base/backend.hpp"

namespace traygrid {

class Gpu;

class Device {
 public:
  virtual ~Device() = default;
  virtual Backend backend() const = 0;
  // How many CPU threads the pack may keep busy, on any back end.
  virtual int threads() const = 0;
  // Its GPU interface under `cuda` and `opencl`; otherwise null.
  virtual Gpu* gpu() { return nullptr; }
};

// `ordinal` is that of a ComputePath from `survey`. Throws `unavailable` if the device cannot be used.
std::unique_ptr<Device> open_device(Backend backend, int ordinal, int threads);

// Every device of one back end, each checked on a known answer and timed. A back end without devices gives
// one path whose `problem` says why. Drivers can hang or crash: call this in a disposable process.
std::vector<ComputePath> survey(Backend backend, int threads);

// The widest vector instructions that the CPU kernels use on this machine, such as "AVX2".
std::string vector_instructions();

}  // namespace traygrid
