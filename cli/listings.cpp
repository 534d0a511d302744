#include "cli/listings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/login.hpp"
#include "common/protocol/admin.hpp"
#include "common/text/quantities.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli {
namespace {

std::string joined(const auto& items, auto name) {
  Cells names;
  std::ranges::transform(items, std::back_inserter(names), name);
  return names.empty() ? "-" : fmt::format("{}", fmt::join(names, ", "));
}

Cells job_row(const JobStatus& job) {
  return {
      std::to_string(job.id.value),
      name_of(job.state),
      job.children.empty() ? describe_packs(job.packs) : "in " + counted(std::ssize(job.children), "step"),
      std::to_string(job.priority),
      job.owner,
      readable_time(job.submitted_at),
      job.name};
}

Cells pack_row(const PackStatus& pack) {
  return {std::to_string(pack.round),
          std::to_string(pack.index),
          name_of(pack.state),
          std::to_string(pack.attempts),
          pack.worker.value_or("-"),
          pack.backend ? name_of(*pack.backend) : "-",
          pack.exit_code ? std::to_string(*pack.exit_code) : "-",
          pack.runtime ? format_duration(*pack.runtime) : "-",
          pack.peak_memory_bytes ? format_size(*pack.peak_memory_bytes) : "-",
          pack.error.value_or("")};
}

std::string note_on(const WorkerStatus& worker) {
  Cells notes;
  if (worker.reserved_for) notes.push_back(fmt::format("reserved for job {}", *worker.reserved_for));
  if (worker.reason) notes.push_back(*worker.reason);
  if (!worker.sandbox.empty() && worker.sandbox != "namespaces" && worker.sandbox != "token")
    notes.push_back("sandbox: " + worker.sandbox);
  if (worker.key_problem) notes.push_back(*worker.key_problem);
  if (worker.waking) notes.push_back(*worker.waking);
  for (const Trouble& problem : worker.problems) {
    if (std::ranges::count(notes, problem.detail) == 0) notes.push_back(problem.detail);
  }
  return fmt::format("{}", fmt::join(notes, "; "));
}

std::string state_of(const WorkerStatus& worker) {
  return name_of(worker.state) + (worker.absence ? fmt::format(" ({})", name_of(*worker.absence)) : "");
}

std::string last_seen(const WorkerStatus& worker) {
  if (worker.state != WorkerState::offline) return "now";
  return worker.last_seen ? readable_time(*worker.last_seen) : "-";
}

Cells problem_row(const WorkerStatus& worker) {
  Cells details;
  std::ranges::transform(worker.problems, std::back_inserter(details), &Trouble::detail);
  return {std::to_string(worker.id.value),
          worker.name,
          state_of(worker),
          last_seen(worker),
          worker.address.value_or("-"),
          fmt::format("{}", fmt::join(details, "; "))};
}

Cells worker_row(const WorkerStatus& worker) {
  return {std::to_string(worker.id.value),
          worker.name,
          state_of(worker),
          std::to_string(worker.cpus),
          worker.vector_instructions,
          format_size(worker.memory_bytes),
          joined(worker.gpus, &Card::name),
          joined(worker.backends, [](Backend backend) { return name_of(backend); }),
          joined(worker.tags, std::identity()),
          worker.version,
          last_seen(worker),
          worker.address.value_or("-"),
          worker.load ? fmt::format("{:.0f}%", 100 * worker.load->cpu) : "-",
          note_on(worker)};
}

void list_paths(Session session, const std::string& target) {
  std::vector<Cells> rows{{"WORKER", "BACKEND", "DEVICE", "GFLOPS", "PROBLEM"}};
  session.for_each_page<WorkerStatus>(target, [&](const std::vector<WorkerStatus>& workers) {
    for (const WorkerStatus& worker : workers) {
      for (const ComputePath& path : worker.paths) {
        rows.push_back({worker.name, name_of(path.backend), path.device.empty() ? "-" : path.device,
                        path.usable() ? fmt::format("{:.0f}", path.gflops) : "-", path.problem});
      }
    }
  });
  print(format_table(rows));
}

void say_why(const Invocation& typed) {
  const auto why = connect(typed).get<Explanation>(job_route(typed.job, "/why"));
  print(typed.json ? json_document(why) : format_table({{why.reason}}));
}

void list_jobs(const Invocation& typed) {
  Session session = connect(typed);
  print_pages<JobStatus>(
      [&](const auto& take) { for_each_selected(session, typed.selection, take); },
      {"",
       {"JOB", "STATE", "PACKS", "PRIORITY", "OWNER", "SUBMITTED", "NAME"},
       job_row,
       typed.selection.has_filter() ? "No job matches"
                                    : "No jobs yet; 'traygrid submit --help' has examples"},
      typed.json);
}

void list_packs(const Invocation& typed, const std::optional<std::string>& state) {
  print_listing<PackStatus>(
      connect(typed),
      {job_route(typed.job, "/packs?limit=10000" + (state ? "&state=" + *state : "")),
       {"ROUND", "INDEX", "STATE", "ATTEMPTS", "WORKER", "BACKEND", "EXIT", "TIME", "MEMORY", "ERROR"},
       pack_row,
       "No packs to list"},
      typed.json);
}

struct WorkerView {
  std::optional<std::string> tag;
  bool only_problems = false;
  bool with_paths = false;
};

void list_workers(const Invocation& typed, const WorkerView& view) {
  Listing<WorkerStatus> listing{fmt::format("/workers?problems={}", view.only_problems),
                                {"ID", "NAME", "STATE", "CPUS", "VECTORS", "MEMORY", "GPUS", "BACKENDS",
                                 "TAGS", "VERSION", "SEEN", "ADDRESS", "LOAD", "NOTE"},
                                worker_row,
                                "No workers yet; start one with 'traygrid-worker --join INVITE'"};
  if (view.tag) {
    listing.target += "&tag=" + percent_encoded(*view.tag);
    listing.if_empty = "No worker has that tag";
  }
  if (view.only_problems) {
    listing.heads = {"ID", "NAME", "STATE", "SEEN", "ADDRESS", "PROBLEMS"};
    listing.row = problem_row;
    listing.if_empty = view.tag ? "No worker with that tag has a problem" : "No worker has a problem";
  }
  if (view.with_paths && !typed.json) return list_paths(connect(typed), listing.target);
  print_listing(connect(typed), listing, typed.json);
}

void print_storage(const Invocation& typed) {
  const auto storage = connect(typed).get<Storage>("/storage");
  if (typed.json) return print_json(storage);
  print(format_table(
      {{"Your files", format_size(storage.used_bytes)},
       {"Your quota", storage.quota_bytes ? format_size(*storage.quota_bytes) : "none"},
       {"Free on the master", storage.free_bytes == boundless_bytes ? "as much as its bucket takes"
                                                                    : format_size(storage.free_bytes)}}));
}

void list_apps(const Invocation& typed) {
  std::vector<AppDescription> apps = describe_apps();
  apps.insert(apps.begin(), command_app());
  if (find_access()) apps = connect(typed).get<Page<AppDescription>>("/apps").items;
  if (typed.json) return print_json(apps);
  std::vector<Cells> rows{{"APP", "DOES"}};
  for (const AppDescription& app : apps) rows.push_back({app.name, app.summary});
  print(format_table(rows));
  say_line("'traygrid run APP --help' gives an app's options");
}

}  // namespace

std::string describe_packs(const PackCounts& packs) {
  std::string text = fmt::format("{} of {} done", packs.done, packs.total);
  for (const auto& [count, state] : {std::pair(packs.running, "running"), std::pair(packs.failed, "failed"),
                                     std::pair(packs.cancelled, "cancelled")}) {
    if (count > 0) text += fmt::format(", {} {}", count, state);
  }
  return text;
}

void add_listing_commands(const Subcommand& traygrid) {
  traygrid.add_for_job("why", "Say why a job waits", {"traygrid why 7"}).runs(say_why);
  const Subcommand packs =
      traygrid.add_for_job("packs", "List a job's packs", {"traygrid packs 7 --state failed"});
  packs.option("--state", &packs.runs(list_packs), "STATE",
               "Only those waiting, running, done, failed or cancelled",
               {.choices = {"waiting", "running", "done", "failed", "cancelled"}});
  add_logs_command(traygrid);
  traygrid
      .add_for_jobs("jobs", "List your jobs, newest first; admins see everyone's",
                    {"traygrid jobs", "traygrid jobs --state running --user ada"})
      .runs(list_jobs);

  const Subcommand workers =
      traygrid.add("workers", "List the lab's machines",
                   {"traygrid workers", "traygrid workers --problems", "traygrid workers --paths"});
  WorkerView& view = workers.runs(list_workers);
  workers.flag("--problems", &view.only_problems, "List only those that need attention, and why");
  workers.option("--tag", &view.tag, "TAG", "List only those with this tag");
  workers.flag("--paths", &view.with_paths, "List each compute path, and why it is unusable if it is");

  add_usage_command(traygrid);
  traygrid.add("storage", "Show the room that your files take, and what is left", {"traygrid storage"})
      .runs(print_storage);
  traygrid.add("apps", "List the apps, built in and published", {"traygrid apps", "traygrid run fbp --help"})
      .runs(list_apps);
}

}  // namespace traygrid::cli
