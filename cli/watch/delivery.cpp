#include "cli/watch/delivery.hpp"

#include <algorithm>
#include <ranges>

#include "cli/fetch.hpp"
#include "cli/follow.hpp"
#include "cli/results/record.hpp"

namespace traygrid::cli::watching {

Delivery::Delivery(Session& session, const Invocation& typed, History& history)
    : session_(session), typed_(typed), history_(history) {
  start_over();
}

void Delivery::start_over() {
  concluded_.clear();
  fetched_here_.clear();
  for (const auto& versions : std::views::values(history_.files())) {
    for (const WatchedJob& job : std::views::join(std::views::values(versions))) {
      if (!job.state || !has_ended(*job.state)) continue;
      if (typed_.out.empty() || (job.fetched && has_its_folder(job))) concluded_[job.job] = *job.state;
    }
  }
}

// The name comes from the master, which must not be able to lead out of --out.
std::filesystem::path Delivery::folder_for(const WatchedJob& job) const {
  check_file_name(job.name.value());
  const std::filesystem::path folder = std::filesystem::path(typed_.out) / *job.name;
  return typed_.watch.steps.size() == 1 ? folder : folder / fmt::format("step-{}", job.step);
}

// The results that were last fetched to the job's folder are its own.
bool Delivery::has_its_folder(const WatchedJob& job) const {
  if (typed_.out.empty() || !job.name) return false;
  const RecordLines record(folder_for(job) / record_name);
  return record.job() && record.job()->job == job.job;
}

bool Delivery::deliver() {
  bool awaits_results = false;
  for (const auto& versions : std::views::values(history_.files()))
    awaits_results = deliver_file(versions) || awaits_results;
  if (std::exchange(is_history_stale_, false)) history_.read_all();
  return awaits_results;
}

// A file's versions share a folder, and take it in turn. None gets it back from a later one, even if it is
// retried. A deleted job has had its turn.
bool Delivery::deliver_file(const std::map<int, Chain>& versions) {
  const auto has_had_its_turn = [&](const WatchedJob& job) { return !job.state || has_its_folder(job); };
  auto version = std::prev(versions.end());
  while (version != versions.begin() &&
         (typed_.out.empty() || std::ranges::none_of(version->second, has_had_its_turn)))
    --version;
  for (; version != versions.end(); ++version) {
    if (deliver_chain(version->second) || typed_.out.empty()) continue;
    return std::ranges::any_of(version->second,
                               [](const WatchedJob& job) { return job.state && !has_ended(*job.state); });
  }
  return false;
}

// True once nothing is left to do for it.
bool Delivery::deliver_chain(const Chain& chain) {
  bool is_concluded = true;
  for (const WatchedJob& job : chain) {
    if (!job.state) {
      setbacks_.forget(job.job);
      continue;
    }
    if (concluded_.contains(job.job) && concluded_.at(job.job) != job.state) concluded_.erase(job.job);
    if (has_ended(*job.state) && !concluded_.contains(job.job)) attempt(job, [&] { conclude(job); });
    is_concluded = is_concluded && concluded_.contains(job.job);
  }
  if (is_concluded && typed_.then_delete) delete_if_done(chain);
  return is_concluded;
}

void Delivery::conclude(const WatchedJob& job) {
  const auto status = session_.get<JobStatus>(job_route(job.job));
  is_history_stale_ = is_history_stale_ || status.state != job.state;
  if (!has_ended(status.state)) return;
  if (!setbacks_.has(job.job)) {
    say("{}:", *job.name);
    report_ending(session_, status);
  }
  has_failed_job_ = has_failed_job_ || (!typed_.out.empty() && status.state != JobState::done);
  if (!typed_.out.empty()) fetch_results(job, status);
  concluded_[job.job] = status.state;
}

void Delivery::fetch_results(const WatchedJob& job, const JobStatus& status) {
  fetch(session_, status, {folder_for(job), typed_.overwrite, session_.access().pin});
  fetched_here_.insert(job.job);
}

// A chain that has failed stays whole, so that it can be retried.
void Delivery::delete_if_done(const Chain& chain) {
  const auto is_done = [](const WatchedJob& job) {
    return job.state.value_or(JobState::done) == JobState::done;
  };
  if (chain.size() < typed_.watch.steps.size() || !std::ranges::all_of(chain, is_done)) return;
  for (const WatchedJob& job : chain) {
    if (!job.state) continue;
    attempt(job, [&] {
      // An earlier watcher's fetch may have been cut short.
      const auto status = session_.get<JobStatus>(job_route(job.job));
      if (!fetched_here_.contains(job.job)) fetch_results(job, status);
      delete_fetched(session_, status, folder_for(job));
      fetched_here_.erase(job.job);
      is_history_stale_ = true;
    });
  }
}

// Another watcher may have deleted the job, and the master computes damaged results again.
void Delivery::attempt(const WatchedJob& job, const std::function<void()>& action) try {
  if (!setbacks_.is_due(job.job)) return;
  action();
  setbacks_.forget(job.job);
} catch (const std::runtime_error& error) {
  if (session_.stop().stop_requested()) throw;
  setbacks_.note(job.job, fmt::format("warning: job {}, for {}: {}", job.job, *job.name, error.what()));
  is_history_stale_ = true;
}

}  // namespace traygrid::cli::watching
