#include "master/http/routes.hpp"
#include "master/store/accounting.hpp"
#include "master/store/summaries.hpp"

namespace traygrid::http {
namespace {

// Prometheus's text format, version 0.0.4.
class Exposition {
 public:
  // The samples that follow belong to this metric.
  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = fmt::format("traygrid_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  }

  void add(auto value, std::string_view labels = "", std::string_view suffix = "") {
    text_ += fmt::format("{}{}{} {}\n", name_, suffix, labels, value);
  }

  void gauge(std::string_view name, std::string_view help, auto value) {
    begin(name, "gauge", help);
    add(value);
  }

  void gauges(std::string_view name, std::string_view help, std::string_view by, const Tally& values) {
    begin(name, "gauge", help);
    for (const auto& [key, value] : values) add(value, label(by, key));
  }

  static std::string label(std::string_view name, std::string_view value) {
    std::string escaped;
    for (const char c : value) {
      if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
      escaped += c == '\n' ? 'n' : c;
    }
    return fmt::format("{{{}=\"{}\"}}", name, escaped);
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void add_overview(Exposition& out, const Overview& overview) {
  out.gauges("jobs", "Jobs that the master holds.", "state", overview.jobs);
  out.gauges("packs", "Packs of unfinished jobs.", "state",
             {{"waiting", overview.packs.waiting}, {"running", overview.packs.running}});
  out.gauges("workers", "Workers that have joined.", "state", overview.workers);
  out.gauge("cpus", "Cores that are on offer now.", overview.cpus.total);
  out.gauge("cpus_busy", "Cores that run packs.", overview.cpus.busy);
  out.gauge("gpus", "GPUs that are on offer now.", overview.gpus.total);
  out.gauge("gpus_busy", "GPUs that run packs.", overview.gpus.busy);
}

void add_totals(Exposition& out, const Activity::Totals& totals) {
  out.begin("packs_ended_total", "counter", "Packs that have succeeded, or failed for good.");
  out.add(totals.packs_done, Exposition::label("state", "done"));
  out.add(totals.packs_failed, Exposition::label("state", "failed"));
  out.begin("failed_commits_total", "counter", "Transactions that the database could not store.");
  out.add(totals.failed_commits);
  out.begin("commit_seconds", "histogram", "Time from the start of a transaction until it is on disk.");
  for (std::size_t i = 0; i < Activity::commit_bounds_s.size(); ++i) {
    const std::string bound = fmt::format("{}", Activity::commit_bounds_s.at(i));
    out.add(totals.commits_within.at(i), Exposition::label("le", bound), "_bucket");
  }
  out.add(totals.commits, Exposition::label("le", "+Inf"), "_bucket");
  out.add(totals.commit_time.count(), "", "_sum");
  out.add(totals.commits, "", "_count");
}

void add_storage(Exposition& out, Grid& grid, const Request& request) {
  out.gauges("storage_used_bytes", "What counts toward each user's quota.", "owner",
             grid.readers.ask(store::usage_by_owner, owner_limit(request)));
  if (grid.blobs.bucket() == nullptr)
    out.gauge("storage_free_bytes", "Room for blobs on the master's disk.", grid.blobs.free_bytes());
  if (grid.quota_bytes) out.gauge("storage_quota_bytes", "The quota of each user.", *grid.quota_bytes);
}

// Pilots come and go under ever new names, so a worker is left out once it has not computed for a while.
std::vector<UsageTotal> usage_ever(store::Database& database, UsageBy by,
                                   const std::optional<std::string>& asker) {
  const store::WallTime now(wall_time_ms());
  std::vector<UsageTotal> totals = store::report_usage(database, {by, {}, now, asker}).items;
  if (by != UsageBy::worker) return totals;
  std::set<std::string> active;
  for (UsageTotal& total : store::report_usage(database, {by, now - std::chrono::days(7), now}).items)
    active.insert(std::move(total.name));
  std::erase_if(totals, [&](const UsageTotal& total) { return !active.contains(total.name); });
  return totals;
}

void add_usage(Exposition& out, Grid& grid, const Request& request, UsageBy by) {
  const std::vector<UsageTotal> totals = grid.readers.ask(usage_ever, by, owner_limit(request));
  const auto counters = [&](std::string_view name, std::string_view help, auto member) {
    out.begin(fmt::format("{}_{}_total", name_of(by), name), "counter", help);
    for (const UsageTotal& total : totals) out.add(total.*member, Exposition::label(name_of(by), total.name));
  };
  counters("core_seconds", "Time for which packs have run, times their cores.", &UsageTotal::core_seconds);
  counters("gpu_seconds", "Time for which packs have run, times their GPUs.", &UsageTotal::gpu_seconds);
  counters("packs", "Packs that are done.", &UsageTotal::packs);
  counters("lost_core_seconds", "Core time that was lost to evictions.", &UsageTotal::lost_core_seconds);
  counters("lost_gpu_seconds", "GPU time that was lost to evictions.", &UsageTotal::lost_gpu_seconds);
}

}  // namespace

Response get_metrics(Grid& grid, const Request& request) {
  Exposition out;
  out.begin("build_info", "gauge", "The master's version.");
  out.add(1, Exposition::label("version", TRAYGRID_VERSION));
  add_overview(out, overview_for(grid, request));
  add_totals(out, grid.coordinator.activity().totals());
  add_storage(out, grid, request);
  add_usage(out, grid, request, UsageBy::user);
  add_usage(out, grid, request, UsageBy::group);
  if (!owner_limit(request)) add_usage(out, grid, request, UsageBy::worker);
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = out.text()};
}

}  // namespace traygrid::http
