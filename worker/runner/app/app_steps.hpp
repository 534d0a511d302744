// Runs an app's plan steps and packs for one job. The app and its device live on from one to the next.
#pragma once

#include "kernels/devices/device.hpp"
#include "kernels/host/app.hpp"
#include "worker/runner/app/output_folder.hpp"
#include "worker/runner/app/pack_inputs.hpp"

namespace traygrid::runner {

class AppSteps {
 public:
  explicit AppSteps(const Setup& setup);

  Result run(const Task& task);

 private:
  std::unique_ptr<StepFiles> files_for(const Lease& lease) const;
  File join(const std::string& name, const std::vector<File>& parts, const Lease& lease) const;
  App& app();
  Result plan(const Lease& lease);
  Result plan_anew(const Lease& lease);
  Result compute(const Lease& lease);

  const Setup& setup_;
  PackInputs inputs_;
  std::optional<OutputFolder> folder_;
  std::unique_ptr<Device> device_;
  Library library_;         // A plug-in has only its traits here, until a step needs its code.
  std::optional<App> app_;  // Last, so that it goes first.
};

}  // namespace traygrid::runner
