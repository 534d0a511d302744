#include "kernels/host/app.hpp"

#include <fmt/format.h>

#include <charconv>

#include "common/base/error.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/host/table.hpp"

namespace traygrid {
namespace {

void check_use_of_feed(const Plan& plan, const PlanContext& context) {
  if (plan.waits && !plan.packs.empty()) throw bad_input("the app's plan both has packs and waits for input");
  if (plan.waits && !context.expects_news()) {
    throw bad_input("the app waits for input, but {}",
                    context.feed ? "its feed is closed" : "the job was submitted without a feed");
  }
  const std::int64_t pieces = context.feed ? context.feed->pieces : 0;
  if (plan.passed_pieces < 0 || plan.passed_pieces > pieces)
    throw bad_input("the plan passes {} pieces, and {} have come", plan.passed_pieces, pieces);
  for (const Plan::Pack& pack : plan.packs) {
    if (!pack.reads) continue;
    for (const FileExtent& extent : *pack.reads) {
      if (piece_named(extent.file) >= pieces)
        throw bad_input("the plan reads {}, and {} have come", extent.file, pieces);
    }
  }
}

}  // namespace

std::optional<std::int64_t> piece_named(std::string_view name) {
  std::int64_t piece = -1;
  std::from_chars(name.data() + (name.find(' ') + 1), name.data() + name.size(), piece);
  return piece >= 0 && name == tg::piece_name(piece) ? std::optional(piece) : std::nullopt;
}

App::App(const Library& library)
    : library_(library),
      object_(
          library.entry.create != nullptr ? library.entry.create() : nullptr,
          library.entry.destroy != nullptr ? library.entry.destroy : +[](void* /*object*/) {}) {
  if (library.entry.create != nullptr && !object_)
    throw unavailable("the plug-in failed: its create returned null");
}

std::vector<std::string> App::check(const Params& params, const Files& inputs) {
  tg_step step{.inputs = &inputs};
  if (library_.entry.check != nullptr) run(library_.entry.check, step, params);
  return std::move(step.used_inputs);
}

Plan App::plan(const PlanContext& context) {
  Plan plan;
  tg_step step{.inputs = &context.inputs, .made = &context.made, .outputs = &context.outputs, .plan = &plan};
  if (context.child) step.child = &*context.child;
  step.add_fact("round", context.round);
  step.add_fact("state", context.state);
  step.add_fact("workers", context.pool.workers);
  step.add_fact("cpus", context.pool.cpus);
  step.add_fact("gpus", context.pool.gpus);
  step.add_fact("link_bytes_per_second", context.pool.link_bytes_per_second);
  step.add_fact("pack_seconds", context.pool.pack_seconds);
  std::string slots;
  for (const Slot& slot : context.pool.measured) {
    slots += fmt::format("{} {} {} {:d} {:d} ", slot.worker, slot.speed, slot.link_bytes_per_second,
                         slot.is_gpu, slot.is_measured);
  }
  step.add_fact("slots", slots);
  step.add_fact("holders", fmt::format("{}", fmt::join(context.pool.holders, " ")));
  if (context.feed) {
    step.add_fact("feed_pieces", context.feed->pieces);
    step.add_fact("feed_closed", context.feed->is_closed);
    step.add_fact("feed_failure", context.feed->failure);
  }
  run(library_.entry.plan, step, context.params);
  check_use_of_feed(plan, context);
  return plan;
}

void App::compute(const PackContext& context) {
  tg_step step{.inputs = &context.inputs, .made = &context.made, .outputs = &context.outputs};
  if (!kernels_) kernels_.emplace(context.device, library_.kernels);
  step.add_device(*kernels_);
  step.add_values(TG_INSTRUCTION, context.instructions);
  run(library_.entry.compute, step, context.params);
}

void App::run(decltype(tg_plugin::plan) function, tg_step& step, const Params& params) {
  step.add_values(TG_OPTION, params);
  step.add_fact("working_folder", step.inputs->working_folder());
  forget_last_error();
  const tg_host& host = library_.is_built_in() ? throwing_host() : guarded_host();
  const tg_status status = function(object_.get(), &host, &step);
  if (status == TG_OK) return;
  const std::string reason = step.error.empty() ? host.last_error() : step.error;
  if (status == TG_BAD_INPUT && !reason.empty()) throw bad_input("{}", reason);
  throw Error(status == TG_BAD_INPUT ? Error::Kind::bad_input : Error::Kind::unavailable,
              "the plug-in failed: " + (reason.empty() ? "it gave no reason" : reason));
}

bool files_agree(const Library& library, const std::string& name, const Source& one, const Source& other) {
  if (have_equal_bytes(one, other)) return true;
  if (library.is_built_in()) {
    if (const std::optional<bool> verdict = library.agree(name, one, other)) return *verdict;
  }
  const Tolerance tolerance{.norm = library.traits.tolerance, .allows_gaps = true};
  if (name.ends_with(".f64")) return doubles_agree(one, other, tolerance);
  return name.ends_with(".f32") && floats_agree(one, other, tolerance);
}

}  // namespace traygrid
