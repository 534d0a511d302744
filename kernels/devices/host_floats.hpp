#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid {

// Memory that a device reads and writes at full speed. It is slow to get, so it only ever grows.
class HostFloats {
 public:
  // The device must outlive this.
  explicit HostFloats(Device& device) : gpu_(device.gpu()) {}

  // The values are undefined, and what an earlier call gave is no longer valid.
  std::span<float> take(std::size_t count) {
    if (count > capacity_) {
      capacity_ = 0;
      values_.reset();
      values_ = gpu_ != nullptr ? gpu_->allocate_host(count) : std::shared_ptr<float[]>(new float[count]);
      capacity_ = count;
    }
    return {values_.get(), count};
  }

 private:
  Gpu* gpu_;
  std::shared_ptr<float[]> values_;
  std::size_t capacity_ = 0;
};

}  // namespace traygrid
