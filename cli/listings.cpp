#include "cli/listings.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal/output.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

template <typename Item>
struct Listing {
  std::string target;
  Cells heads;
  std::function<Cells(const Item&)> row;
  std::string if_empty;
};

// Page by page, so that a million packs take no more memory than a thousand.
template <typename Item>
void print_pages(const auto& for_each_page, const Listing<Item>& listing, Format format) {
  bool first = true;
  for_each_page([&](const std::vector<Item>& items) {
    std::string text;
    std::vector<Cells> rows;
    for (const Item& item : items) {
      if (format == Format::json) text += (first ? "[\n" : ",\n") + to_json(item);
      if (format == Format::table && first) rows.push_back(listing.heads);
      if (format == Format::table) rows.push_back(listing.row(item));
      first = false;
    }
    print(text + format_table(rows));
  });
  if (format == Format::json) print(first ? "[]\n" : "\n]\n");
  if (format == Format::table && first) say_line(listing.if_empty);
}

template <typename Item>
void print_listing(Session& session, const Listing<Item>& listing, Format format) {
  print_pages([&](const auto& take) { session.for_each_page<Item>(listing.target, take); }, listing, format);
}

std::string joined(const auto& items, auto name) {
  Cells names;
  std::ranges::transform(items, std::back_inserter(names), name);
  return names.empty() ? "-" : fmt::format("{}", fmt::join(names, ", "));
}

std::string describe_feed(const JobStatus& job) {
  const FeedStatus& feed = job.feed.value();
  const std::string state = feed.failure          ? "cut short: " + *feed.failure
                            : feed.closed         ? "closed"
                            : job.waits_for_input ? "open, and the job waits for input"
                                                  : "open";
  return fmt::format("{}, {}; {}", counted(feed.pieces, "piece"), format_size(feed.bytes), state);
}

std::string describe(const PackCounts& packs) {
  std::string text = fmt::format("{} of {} done", packs.done, packs.total);
  for (const auto& [count, state] : {std::pair(packs.running, "running"), std::pair(packs.failed, "failed"),
                                     std::pair(packs.cancelled, "cancelled")}) {
    if (count > 0) text += fmt::format(", {} {}", count, state);
  }
  return text;
}

std::string jobs_text(const std::vector<JobId>& jobs) {
  return fmt::format("job{} {}", jobs.size() > 1 ? "s" : "", fmt::join(jobs, ", "));
}

Cells job_row(const JobStatus& job) {
  return {std::to_string(job.id.value),
          name_of(job.state),
          job.children.empty() ? describe(job.packs) : "in " + counted(std::ssize(job.children), "step"),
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

Cells log_row(const LogLine& line) {
  return {fmt::format("{:%F %T} UTC", fmt::gmtime(static_cast<std::time_t>(line.at_ms / 1000))),
          line.warning ? "warning" : "info", line.text};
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

Cells token_row(const TokenStatus& token) {
  return {std::to_string(token.id.value),
          name_of(token.role),
          readable_time(token.created_at),
          token.expires_at ? readable_time(*token.expires_at) : "-",
          token.uses_left ? std::to_string(*token.uses_left) : "-",
          token.last_used_at ? readable_time(*token.last_used_at) : "-",
          token.sign_on ? token.name + " (sign-on)" : token.name};
}

Cells audit_row(const AuditEntry& entry) {
  return {readable_time(entry.at), entry.actor, entry.action, entry.subject, entry.detail};
}

void list_paths(Session& session, const std::string& target) {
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

}  // namespace

void print_json(const JobStatus& job) { print(to_json(job, json::Layout::indented) + '\n'); }

void print_json(const std::vector<JobStatus>& jobs, const JobSelection& selection) {
  selection.is_one_job() ? print_json(jobs.front()) : print(to_json(jobs, json::Layout::indented) + '\n');
}

std::vector<Cells> status_rows(const JobStatus& job) {
  std::vector<Cells> rows{{"Job", std::to_string(job.id.value)},
                          {"Name", job.name},
                          {"App", job.app},
                          {"Owner", job.owner},
                          {"State", name_of(job.state)},
                          {"Packs", describe(job.packs)},
                          {"Priority", std::to_string(job.priority)},
                          {"Submitted", readable_time(job.submitted_at)}};
  if (job.ended_at) rows.push_back({"Ended", readable_time(*job.ended_at)});
  if (job.feed) rows.push_back({"Feed", describe_feed(job)});
  if (job.parent) rows.push_back({"Step of", jobs_text({*job.parent})});
  if (!job.children.empty()) rows.push_back({"Steps", jobs_text(job.children)});
  for (const auto& [name, value] : job.figures) rows.push_back({name, fmt::format("{:.6g}", value)});
  for (const std::string& warning : job.warnings) rows.push_back({"Warning", warning});
  if (job.error) rows.push_back({"Error", *job.error});
  return rows;
}

void list_jobs(Session& session, const JobSelection& selection, Format format) {
  print_pages<JobStatus>(
      [&](const auto& take) { for_each_selected(session, selection, take); },
      {"",
       {"JOB", "STATE", "PACKS", "PRIORITY", "OWNER", "SUBMITTED", "NAME"},
       job_row,
       selection.has_filter() ? "No job matches" : "No jobs yet; 'traygrid submit --help' has examples"},
      format);
}

void list_packs(Session& session, JobId job, const std::optional<std::string>& state, Format format) {
  print_listing<PackStatus>(
      session,
      {job_route(job, "/packs?limit=10000" + (state ? "&state=" + *state : "")),
       {"ROUND", "INDEX", "STATE", "ATTEMPTS", "WORKER", "BACKEND", "EXIT", "TIME", "MEMORY", "ERROR"},
       pack_row,
       "No packs to list"},
      format);
}

void list_workers(Session& session, const WorkerView& view, Format format) {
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
  view.with_paths&& format == Format::table ? list_paths(session, listing.target)
                                            : print_listing(session, listing, format);
}

void list_worker_log(Session& session, const std::string& target, Format format) {
  print_listing<LogLine>(session, {target, {"TIME", "LEVEL", "MESSAGE"}, log_row, "It has sent no log yet"},
                         format);
}

void list_tokens(Session& session, Format format) {
  print_listing<TokenStatus>(
      session,
      {"/tokens", {"TOKEN", "ROLE", "MADE", "EXPIRES", "USES", "LAST USE", "NAME"}, token_row, "No tokens"},
      format);
}

void list_audit(Session& session, Format format) {
  print_listing<AuditEntry>(
      session, {"/audit", {"TIME", "WHO", "ACTION", "SUBJECT", "DETAIL"}, audit_row, "No changes yet"},
      format);
}

void print_storage(const Storage& storage, Format format) {
  if (format == Format::json) return print(to_json(storage, json::Layout::indented) + '\n');
  print(format_table(
      {{"Your files", format_size(storage.used_bytes)},
       {"Your quota", storage.quota_bytes ? format_size(*storage.quota_bytes) : "none"},
       {"Free on the master", storage.free_bytes == boundless_bytes ? "as much as its bucket takes"
                                                                    : format_size(storage.free_bytes)}}));
}

void list_apps(const std::vector<AppDescription>& apps, Format format) {
  if (format == Format::json) return print(to_json(apps, json::Layout::indented) + '\n');
  std::vector<Cells> rows{{"APP", "DOES"}};
  for (const AppDescription& app : apps) rows.push_back({app.name, app.summary});
  print(format_table(rows));
  say_line("'traygrid run APP --help' gives an app's options");
}

}  // namespace traygrid::cli
