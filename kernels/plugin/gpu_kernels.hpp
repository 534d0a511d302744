// A plug-in's kernels on one GPU. What the plug-in asks for is checked before a driver sees it.
#pragma once

#include <map>

#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::plugin {

class GpuKernels {
 public:
  GpuKernels(Gpu& gpu, const GpuCode& code) : gpu_(gpu), program_(gpu.load(code)) {}

  Gpu& gpu() { return gpu_; }
  // A grid without groups does nothing.
  void launch(const std::string& name, const GpuGrid& grid, std::span<const GpuArgument> arguments);

 private:
  Gpu& gpu_;
  std::unique_ptr<GpuProgram> program_;
  std::map<std::string, std::unique_ptr<GpuKernel>> kernels_;
};

}  // namespace traygrid::plugin
