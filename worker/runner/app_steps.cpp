#include "worker/runner/app_steps.hpp"

#include <algorithm>
#include <functional>

#include "common/base/error.hpp"
#include "common/protocol/json.hpp"
#include "worker/runner/comparison.hpp"
#include "worker/runner/result_writer.hpp"

namespace traygrid::runner {
namespace {

std::vector<File> resolve(const std::vector<std::string>& names, const GridFiles& files) {
  std::vector<File> resolved;
  for (const std::string& name : names) {
    const File* file = files.find(name);
    if (file == nullptr) throw bad_input("the plan names the file {}, which no step has made", name);
    resolved.push_back(*file);
  }
  return resolved;
}

File joined(const Plan::Output& output, const GridFiles& files) {
  File whole{output.name};
  for (const File& part : resolve(output.parts, files))
    std::ranges::copy(part.parts, std::back_inserter(whole.parts));
  return whole;
}

PlanOutput publish(Plan plan, const PlanInput& before, const GridFiles& files, const PackInputs& inputs) {
  PlanOutput output{.pack_memory_bytes = plan.pack_memory_bytes,
                    .state = std::move(plan.state),
                    .kept = resolve(plan.keep, files),
                    .figures = std::move(plan.figures),
                    .warnings = before.warnings};
  std::ranges::move(plan.warnings, std::back_inserter(output.warnings));
  output.figures.insert(before.figures.begin(), before.figures.end());
  for (Plan::Pack& pack : plan.packs) {
    output.packs.push_back(
        {.instructions = std::move(pack.instructions),
         .files = resolve(pack.files, files),
         .input_blobs = pack.reads ? std::optional(inputs.blobs_under(*pack.reads)) : std::nullopt,
         .shard = pack.shard});
  }
  for (const Plan::Output& file : plan.outputs) output.outputs.push_back(joined(file, files));
  return output;
}

// The text of job.json: what it takes to say how a result was made.
std::string provenance(const JobBrief& job, const PlanInput& before, const PlanOutput& plan) {
  json::Writer out;
  const auto write_input = [&](const File& input) {
    out.key(input.name).object([&] {
      write(out.key("size"), size_of(input.parts));
      write(out.key("parts"), input.parts);
    });
  };
  out.object([&] {
    for (const auto& [name, figure] : plan.figures) write(out.key(name), figure);
    write(out.key("format"), 1);
    write(out.key("warnings"), plan.warnings);
    write(out.key("app"), job.app);
    write(out.key("options"), job.params);
    out.key("versions").object([&] {
      out.key("traygrid").text(TRAYGRID_VERSION);
      write(out.key(job.app), job.app_version);
    });
    write(out.key("backends"), before.backends);
    out.key("inputs").object([&] { std::ranges::for_each(job.inputs, write_input); });
  });
  return std::move(out).finish(json::Layout::indented) + '\n';
}

}  // namespace

AppSteps::AppSteps(const Setup& setup) : setup_(setup), inputs_(setup), app_(make_app(setup.job.app)) {}

Result AppSteps::run(const Task& task) {
  if (!task.lease.rivals.empty())
    return compare_rivals(setup_, task.lease.rivals, std::bind_front(&App::agree, app_.get()));
  return task.lease.plan ? plan(task) : compute(task);
}

Result AppSteps::plan(const Task& task) {
  const Lease& lease = task.lease;
  const PlanInput& before = *lease.plan;
  const JobBrief& job = setup_.job;
  if (const int version = app_->describe().version; version != job.app_version) {
    throw bad_input("the job is for version {} of {}, and the master now has {}: submit it again",
                    job.app_version, job.app, version);
  }
  if (lease.round == 1) app_->check(job.params, inputs_);

  ResultWriter writer(setup_.result_folder());
  const GridFiles made(lease.data.files, setup_);
  Plan plan = app_->plan({job.params,
                          inputs_,
                          made,
                          writer,
                          lease.round,
                          before.state,
                          {before.workers, before.pool.cpus, before.pool.gpus}});

  Result result{.outcome = Outcome::done, .products = {.files = writer.finish_all()}};
  std::vector<File> known = result.products.files;
  const GridFiles written(known, setup_);
  std::ranges::copy_if(lease.data.files, std::back_inserter(known),
                       [&](const File& old) { return !written.is_file(old.name); });
  result.plan = publish(std::move(plan), before, GridFiles(known, setup_), inputs_);
  if (result.plan->packs.empty()) {
    const File record{"job.json", writer.store(provenance(job, before, *result.plan))};
    result.plan->outputs.push_back(record);
    result.products.files.push_back(record);
  }
  return result;
}

Result AppSteps::compute(const Task& task) {
  const Seat& seat = setup_.seat;
  if (!device_) device_ = open_device(seat.backend.value(), seat.ordinal, seat.threads);
  ResultWriter writer(setup_.result_folder());
  const GridFiles made(task.lease.data.files, setup_);
  inputs_.allow(task.lease.data.input_blobs);
  app_->compute({setup_.job.params, task.lease.data.instructions, inputs_, made, writer, *device_});
  return {.outcome = Outcome::done, .products = {.files = writer.finish_all()}};
}

}  // namespace traygrid::runner
