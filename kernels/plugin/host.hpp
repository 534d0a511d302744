// Our side of plugin.h: what a step is, and the functions that a plug-in calls during one.
#pragma once

#include <mutex>

#include "kernels/app.hpp"
#include "kernels/plugin/gpu_kernels.hpp"
#include "kernels/plugin/include/traygrid/plugin.h"

struct tg_step {  // NOLINT(readability-identifier-naming): the C interface names it.
  using Name = std::pair<std::int32_t, std::string>;  // With its scope or place.

  const traygrid::Files& inputs;
  const traygrid::Files& made;
  traygrid::Outputs& outputs;
  traygrid::Plan* plan = nullptr;  // While planning.
  int threads = 1;
  traygrid::plugin::GpuKernels* kernels = nullptr;  // While computing on a GPU.
  std::map<Name, std::vector<std::string>> values;
  std::string error;

  std::mutex opening;
  std::map<Name, std::unique_ptr<traygrid::Source>> open_files;
};

namespace traygrid::plugin {

const tg_host& host();

// This thread's, so that a step that gives no reason is not given an earlier step's.
void forget_last_error();

}  // namespace traygrid::plugin
