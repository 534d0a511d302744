// One of a plug-in's objects, behind the steps of kernels/app.hpp.
#pragma once

#include "kernels/app.hpp"
#include "kernels/plugin/gpu_kernels.hpp"
#include "kernels/plugin/library.hpp"

namespace traygrid::plugin {

// Like an App, it serves one job on one device, and is destroyed before the device is.
class Instance {
 public:
  explicit Instance(const Library& library);

  Plan plan(const PlanContext& context);
  void compute(const PackContext& context);

 private:
  tg_plugin entry_;
  GpuCode code_;
  std::optional<GpuKernels> kernels_;
  std::unique_ptr<void, void (*)(void*)> object_;
};

}  // namespace traygrid::plugin
