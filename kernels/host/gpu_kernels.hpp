// An app's kernels on one device. What the app asks for is checked before a driver sees it.
#pragma once

#include <map>

#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid {

class GpuKernels {
 public:
  GpuKernels(Device& device, const GpuCode& code) : device_(device), code_(code) {}

  Device& device() { return device_; }
  // The device must be a GPU. A grid without groups does nothing.
  void launch(const std::string& name, const GpuGrid& grid, std::span<const GpuArgument> arguments);

 private:
  Device& device_;
  GpuCode code_;
  std::unique_ptr<GpuProgram> program_;
  std::map<std::string, std::unique_ptr<GpuKernel>> kernels_;
};

}  // namespace traygrid
