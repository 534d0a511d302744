#include "kernels/plugin/instance.hpp"

#include "common/base/error.hpp"
#include "kernels/plugin/host.hpp"

namespace traygrid::plugin {
namespace {

void add_values(tg_step& step, std::int32_t scope, const Params& params) {
  for (const auto& [name, value] : params) {
    const auto* names = std::get_if<std::vector<std::string>>(&value);
    step.values[{scope, name}] = names != nullptr ? *names : std::vector{to_string(value)};
  }
}

void add_fact(tg_step& step, const char* name, const auto& value) {
  step.values[{TG_FACT, name}] = {fmt::format("{}", value)};
}

void conclude(tg_status status, const tg_step& step) {
  if (status == TG_OK) return;
  const std::string reason = step.error.empty() ? host().last_error() : step.error;
  if (status == TG_BAD_INPUT && !reason.empty()) throw bad_input("{}", reason);
  throw Error(status == TG_BAD_INPUT ? Error::Kind::bad_input : Error::Kind::unavailable,
              "the plug-in failed: " + (reason.empty() ? "it gave no reason" : reason));
}

}  // namespace

Instance::Instance(const Library& library)
    : entry_(library.entry),
      code_(library.kernels),
      object_(
          entry_.create != nullptr ? entry_.create() : nullptr,
          entry_.destroy != nullptr ? entry_.destroy : +[](void* /*object*/) {}) {
  if (entry_.create != nullptr && !object_) throw unavailable("the plug-in failed: its create returned null");
}

Plan Instance::plan(const PlanContext& context) {
  Plan plan;
  tg_step step{.inputs = context.inputs, .made = context.made, .outputs = context.outputs, .plan = &plan};
  add_values(step, TG_OPTION, context.params);
  add_fact(step, "round", context.round);
  add_fact(step, "state", context.state);
  add_fact(step, "workers", context.pool.workers);
  add_fact(step, "cpus", context.pool.cpus);
  add_fact(step, "gpus", context.pool.gpus);
  forget_last_error();
  conclude(entry_.plan(object_.get(), &host(), &step), step);
  return plan;
}

void Instance::compute(const PackContext& context) {
  Device& device = context.device;
  tg_step step{.inputs = context.inputs,
               .made = context.made,
               .outputs = context.outputs,
               .threads = device.threads()};
  add_values(step, TG_OPTION, context.params);
  add_values(step, TG_INSTRUCTION, context.instructions);
  add_fact(step, "backend", to_string(device.backend()));
  add_fact(step, "threads", device.threads());
  if (Gpu* gpu = device.gpu()) {
    if (!kernels_) kernels_.emplace(*gpu, code_);
    step.kernels = &*kernels_;
    add_fact(step, "gpu_memory_bytes", gpu->limits().memory_bytes);
    add_fact(step, "gpu_buffer_bytes", gpu->limits().buffer_bytes);
  }
  forget_last_error();
  conclude(entry_.compute(object_.get(), &host(), &step), step);
}

}  // namespace traygrid::plugin
