#include "cli/watch/delivery.hpp"

#include <algorithm>
#include <ranges>

#include "cli/fetch.hpp"
#include "cli/follow.hpp"

namespace traygrid::cli::watching {

Delivery::Delivery(Session& session, const Invocation& typed, History& history)
    : session_(session), typed_(typed), history_(history) {
  for (const auto& versions : std::views::values(history.files())) {
    for (const WatchedJob& job : std::views::join(std::views::values(versions))) {
      if (!job.state || !has_ended(*job.state)) continue;
      if (std::error_code absent;
          typed.out.empty() || (job.fetched && std::filesystem::exists(folder_for(job), absent)))
        concluded_[job.job] = *job.state;
    }
  }
}

// The name comes from the master, which must not be able to lead out of --out.
std::filesystem::path Delivery::folder_for(const WatchedJob& job) const {
  check_file_name(job.name.value());
  const std::filesystem::path folder = std::filesystem::path(typed_.out) / *job.name;
  return typed_.watch.steps.size() == 1 ? folder : folder / fmt::format("step-{}", job.step);
}

// A file's versions share a folder, and take it in turn, so that the newest has it in the end.
bool Delivery::deliver() {
  bool awaits_results = false;
  for (const auto& versions : std::views::values(history_.files())) {
    for (const Chain& chain : std::views::values(versions)) {
      if (deliver_chain(chain) || typed_.out.empty()) continue;
      awaits_results = awaits_results || std::ranges::any_of(chain, [](const WatchedJob& job) {
                         return job.state && !has_ended(*job.state);
                       });
      break;
    }
  }
  if (std::exchange(is_history_stale_, false)) history_.read_all();
  return awaits_results;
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
  if (!typed_.out.empty())
    fetch(session_, status, {folder_for(job), typed_.overwrite, session_.access().pin});
  concluded_[job.job] = status.state;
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
      delete_fetched(session_, session_.get<JobStatus>(job_route(job.job)), folder_for(job));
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
