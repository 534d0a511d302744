// Runs an app's plan steps and packs for one job. The app and its device live on from one to the next.
#pragma once

#include "kernels/app.hpp"
#include "kernels/devices/device.hpp"
#include "worker/runner/pack_inputs.hpp"

namespace traygrid::runner {

class AppSteps {
 public:
  explicit AppSteps(const Setup& setup);

  Result run(const Task& task);

 private:
  Result plan(const Task& task);
  Result compute(const Task& task);

  const Setup& setup_;
  PackInputs inputs_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<App> app_;  // Last, so that it goes first.
};

}  // namespace traygrid::runner
