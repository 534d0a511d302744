#include "worker/runner/app/app_steps.hpp"

#include <algorithm>
#include <functional>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/os/host.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/warnings_part.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "worker/runner/core/comparison.hpp"
#include "worker/runner/core/result_writer.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// A library can only be loaded from a file, which must not change from then on.
fs::path copy_plugin(const Setup& setup) {
  fs::path file = fs::path(setup.scratch_folder) / (setup.job.app + ".plugin");
  if (fs::exists(file)) return file;
  const auto bytes = read_values<char>(*open_grid_file(plugin::library_of(setup.job), setup));
  const fs::path draft = file.string() + ".part";
  write_file(draft, {bytes.data(), bytes.size()});
  rename_entry(draft, file);
  return file;
}

std::vector<File> resolve(const std::vector<std::string>& names, const GridFiles& files) {
  std::vector<File> resolved;
  for (const std::string& name : names) {
    const File* file = files.find(name);
    if (file == nullptr) throw bad_input("the plan names the file {}, which no step has made", name);
    resolved.push_back(*file);
  }
  return resolved;
}

// Leaves the pack with its reads of other inputs. A size of "all" must fit into JSON's integers.
std::vector<PieceRead> take_piece_reads(Plan::Pack& pack) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 50;
  std::vector<PieceRead> reads;
  if (!pack.reads) return reads;
  for (FileExtent& extent : std::exchange(*pack.reads, {})) {
    if (const auto piece = piece_named(extent.file)) {
      reads.push_back({*piece, std::min(extent.offset, most_bytes), std::min(extent.size, most_bytes)});
    } else {
      pack.reads->push_back(std::move(extent));
    }
  }
  return reads;
}

std::optional<tg::Feed> feed_of(const PlanInput& input) {
  if (!input.feed) return std::nullopt;
  return tg::Feed{input.feed->pieces, input.feed->closed, input.feed->failure.value_or("")};
}

// A result of part of the input must not pass for the whole, even if the app says nothing of it.
void warn_if_cut_short(const std::optional<FeedStatus>& feed, std::vector<std::string>& warnings) {
  if (!feed || !feed->failure) return;
  const auto tells = [&](const std::string& text) { return text.find(*feed->failure) != std::string::npos; };
  if (std::ranges::none_of(warnings, tells))
    warnings.push_back(
        fmt::format("the job has only what had arrived when its feed was cut short: {}", *feed->failure));
}

ChildOrder order_of(ChildJob child, const GridFiles& files) {
  ChildOrder order{std::move(child.app), std::move(child.params)};
  for (const auto& [name, made] : child.inputs)
    order.inputs.emplace_back(resolve({made}, files).front()).name = name;
  return order;
}

std::optional<ChildResults> child_results_of(const PlanInput& input) {
  if (!input.child) return std::nullopt;
  return ChildResults{input.child->folder, input.child->outputs, input.child->figures, input.child->warnings};
}

PlanOutput resolve(Plan plan, const PlanInput& before, const GridFiles& files, const PackInputs& inputs) {
  PlanOutput output{.pack_memory_bytes = plan.pack_memory_bytes,
                    .state = std::move(plan.state),
                    .kept = resolve(plan.keep, files),
                    .figures = std::move(plan.figures),
                    .warnings = before.warnings,
                    .waits = plan.waits || plan.child.has_value(),
                    .passed_pieces = plan.passed_pieces};
  if (plan.child) output.child = order_of(std::move(*plan.child), files);
  std::ranges::move(plan.warnings, std::back_inserter(output.warnings));
  output.figures.insert(before.figures.begin(), before.figures.end());
  for (Plan::Pack& pack : plan.packs) {
    std::vector<PieceRead> piece_reads = take_piece_reads(pack);
    output.packs.push_back(
        {.instructions = std::move(pack.instructions),
         .files = resolve(pack.files, files),
         .input_blobs = pack.reads ? std::optional(inputs.blobs_under(*pack.reads)) : std::nullopt,
         .dealing = std::move(pack.dealing),
         .piece_reads = std::move(piece_reads)});
  }

  return output;
}

// The text of job.json, up to its warnings: what it takes to say how a result was made.
std::string provenance(const JobBrief& job, const PlanInput& before, const PlanOutput& plan) {
  json::Writer out;
  const auto write_input = [&](const File& input) {
    out.key(input.name).object([&] {
      write(out.key("size"), size_of(input.parts));
      if (input.modified_at == 0) return write(out.key("parts"), input.parts);
      write(out.key("path"), input.path);
      write(out.key("modified_at"), input.modified_at);
    });
  };
  out.object([&] {
    for (const auto& [name, figure] : plan.figures) write(out.key(name), figure);
    write(out.key("format"), 1);
    write(out.key("app"), job.app);
    write(out.key("options"), job.params);
    out.key("versions").object([&] {
      out.key("traygrid").text(TRAYGRID_VERSION);
      write(out.key(job.app), job.app_version);
    });
    write(out.key("backends"), before.backends);
    if (before.feed) write(out.key("feed"), *before.feed);
    out.key("inputs").object([&] { std::ranges::for_each(job.inputs, write_input); });
  });
  std::string text = std::move(out).finish(json::Layout::indented);
  return text.erase(text.rfind('\n')) + ',';
}

// An integrated GPU's buffers come out of what the owner lends. So do any card's on Windows, which sets as
// much aside for swapping them out. The rest is left for the pack's own memory, and for other packs.
std::unique_ptr<Device> open_seat(const Setup& setup) {
  const Seat& seat = setup.seat;
  std::unique_ptr<Device> device = open_device(seat.backend.value(), seat.ordinal, seat.threads);
  Gpu* gpu = device->gpu();
  if (gpu != nullptr && setup.lent_memory_bytes > 0 &&
      (gpu->limits().takes_host_memory || os_name() == "windows")) {
    const std::size_t budget = setup.lent_memory_bytes / 2;
    gpu->restrict_to({budget, budget, gpu->limits().group_threads});
  }
  return device;
}

}  // namespace

AppSteps::AppSteps(const Setup& setup)
    : setup_(setup),
      inputs_(setup),
      library_(execution_of(setup.job).loads_plugin
                   ? Library{plugin::verify(plugin::certificate_of(setup.job))}
                   : built_in_app(setup.job.app)) {
  if (!setup.job.output_folder.empty()) folder_.emplace(setup);
}

// An input that has changed is the likelier cause of whatever else goes wrong.
Result AppSteps::run(const Task& task) {
  if (!task.lease.rivals.empty() && task.lease.index == plan_index)
    return compare_plans(setup_, task.lease.rivals);
  if (!task.lease.rivals.empty())
    return compare_rivals(setup_, task.lease.rivals, std::bind_front(files_agree, std::cref(library_)));
  inputs_.allow(task.lease.data.input_blobs);
  inputs_.set_pieces(task.lease.data.pieces);
  try {
    Result result = task.lease.plan ? plan(task.lease) : compute(task.lease);
    inputs_.require_unchanged();
    return result;
  } catch (const Error&) {
    inputs_.require_unchanged();
    throw;
  }
}

App& AppSteps::app() {
  return app_ ? *app_ : app_.emplace(library_.is_built_in() ? library_ : load_library(copy_plugin(setup_)));
}

std::unique_ptr<StepFiles> AppSteps::files_for(const Lease& lease) const {
  if (folder_) return folder_->files_for(lease.attempt);
  return std::make_unique<ResultWriter>(setup_.result_folder());
}

File AppSteps::join(const std::string& name, const std::vector<File>& parts, const Lease& lease) const {
  if (folder_) return folder_->publish(name, parts, lease.attempt);
  File whole{name};
  for (const File& part : parts) std::ranges::copy(part.parts, std::back_inserter(whole.parts));
  return whole;
}

Result AppSteps::plan(const Lease& lease) {
  const JobBrief& job = setup_.job;
  if (const int version = library_.traits.app.version; version != job.app_version) {
    throw bad_input("the job is for version {} of {}, and the master now has {}: submit it again",
                    job.app_version, job.app, version);
  }
  if (lease.round == 1) app().check(job.params, inputs_);
  if (!folder_) return plan_anew(lease);

  if (auto last = lease.round > 1 ? folder_->conclusion() : std::nullopt)
    return {.outcome = Outcome::done, .plan = std::move(last)};
  folder_->sweep(lease.data.files, lease.attempt);
  Result result = plan_anew(lease);
  if (result.plan->ends_job()) folder_->conclude(*result.plan);
  return result;
}

Result AppSteps::plan_anew(const Lease& lease) {
  const PlanInput& before = *lease.plan;
  const std::unique_ptr<StepFiles> writer = files_for(lease);
  const GridFiles made(lease.data.files, setup_);
  Plan plan = app().plan({setup_.job.params,
                          inputs_,
                          made,
                          *writer,
                          lease.round,
                          before.state,
                          {.workers = before.workers,
                           .cpus = before.pool.cpus,
                           .gpus = before.pool.gpus,
                           .link_bytes_per_second = before.link_bytes_per_second,
                           .measured = before.slots,
                           .holders = before.holders},
                          feed_of(before),
                          child_results_of(before)});

  Result result{.outcome = Outcome::done, .products = {.files = writer->finish_all()}};
  std::vector<File> all = result.products.files;
  const GridFiles written(all, setup_);
  std::ranges::copy_if(lease.data.files, std::back_inserter(all),
                       [&](const File& old) { return !written.is_file(old.name); });
  const GridFiles known(all, setup_);
  const std::vector<Plan::Output> outputs = std::exchange(plan.outputs, {});
  const std::uint64_t bytes_for_master = folder_ ? 0 : plan.output_bytes;
  result.plan = resolve(std::move(plan), before, known, inputs_);
  result.plan->result_bytes = bytes_for_master;
  for (const Plan::Output& output : outputs)
    result.plan->outputs.push_back(join(output.name, resolve(output.parts, known), lease));
  if (result.plan->ends_job()) {
    warn_if_cut_short(before.feed, result.plan->warnings);
    const std::string warnings = text_of_warnings(result.plan->warnings);
    const std::string record = provenance(setup_.job, before, *result.plan) + (folder_ ? warnings : "");
    writer->append("job.json", std::as_bytes(std::span(record)));
    result.products.files.push_back(writer->finish_all().front());
    File& output = result.plan->outputs.emplace_back(join("job.json", {result.products.files.back()}, lease));
    if (!folder_) output.parts.push_back(inline_part(warnings));
  }
  return result;
}

Result AppSteps::compute(const Lease& lease) {
  if (!device_) device_ = open_seat(setup_);
  const std::unique_ptr<StepFiles> writer = files_for(lease);
  const GridFiles made(lease.data.files, setup_);
  app().compute({setup_.job.params, lease.data.instructions, inputs_, made, *writer, *device_});
  return {.outcome = Outcome::done, .products = {.files = writer->finish_all()}};
}

}  // namespace traygrid::runner
