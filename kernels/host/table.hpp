// Our side of plugin.h: what a step is, and the functions that an app calls during one.
#pragma once

#include <fmt/core.h>

#include <mutex>

#include "kernels/host/app.hpp"

struct tg_step {  // NOLINT(readability-identifier-naming): the C interface names it.
  using Name = std::pair<std::int32_t, std::string>;  // With its scope or place.

  void add_values(std::int32_t scope, const traygrid::Params& params);
  void add_fact(const char* name, const auto& value) { values[{TG_FACT, name}] = {fmt::format("{}", value)}; }
  void add_device(traygrid::GpuKernels& of_device);

  const traygrid::Files* inputs = nullptr;
  const traygrid::Files* made = nullptr;  // This and the next are null while checking.
  traygrid::Outputs* outputs = nullptr;
  traygrid::Plan* plan = nullptr;                 // It is null unless planning.
  const traygrid::ChildResults* child = nullptr;  // It is null unless the last plan has started one.
  traygrid::GpuKernels* kernels = nullptr;        // It is null unless computing.
  std::map<Name, std::vector<std::string>> values;
  std::vector<std::string> used_inputs;
  std::string error;

  std::mutex opening;
  std::map<Name, std::unique_ptr<traygrid::Source>> open_files;  // These are read by their names.
};

namespace traygrid {

// A plug-in's table turns exceptions into statuses. That of the built-in apps lets them through.
const tg_host& guarded_host();
const tg_host& throwing_host();

// This thread's, so that a step that gives no reason is not given an earlier step's.
void forget_last_error();

}  // namespace traygrid
