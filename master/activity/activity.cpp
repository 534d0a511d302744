#include "master/activity/activity.hpp"

#include <algorithm>

namespace traygrid {
namespace {

constexpr std::int64_t interval_ms = 10'000;
constexpr std::int64_t intervals = 360;
constexpr Activity::Seconds longest_forecast = std::chrono::years(30);  // As long as JSON's durations go.

}  // namespace

Activity::News::News(const std::vector<scheduler::Record>& records, std::span<const Result> results) {
  for (const scheduler::Record& record : records) {
    if (const auto* job = std::get_if<scheduler::JobRecord>(&record)) jobs.push_back(*job);
    const auto* ending = std::get_if<scheduler::ResultRecord>(&record);
    if (ending == nullptr || ending->pack.is_plan()) continue;
    if (ending->state == PackState::failed) ++packs_failed;
    if (ending->state != PackState::done) continue;
    ++packs_done;
    if (runtimes.contains(ending->pack.job)) continue;
    const auto result = std::ranges::find(results, ending->attempt, &Result::attempt);
    if (result != results.end()) runtimes[ending->pack.job] = result->runtime;
  }
}

void Activity::note(const News& news) {
  const auto now = Forecast::Clock::now();
  const std::scoped_lock lock(mutex_);
  totals_.packs_done += news.packs_done;
  totals_.packs_failed += news.packs_failed;
  count_ended(news.packs_done + news.packs_failed);
  for (const scheduler::JobRecord& job : news.jobs) {
    Forecast& forecast = forecasts_[job.id];
    if (const auto runtime = news.runtimes.find(job.id); runtime != news.runtimes.end())
      forecast.note_runtime(runtime->second);
    if (forecast.note_state(job, now)) changes_.note_change(job.id);
    if (has_ended(job.state)) forecasts_.erase(job.id);
  }
}

void Activity::note_commit(Seconds time) {
  const std::scoped_lock lock(mutex_);
  ++totals_.commits;
  totals_.commit_time += time;
  for (std::size_t i = 0; i < commit_bounds_s.size(); ++i) {
    if (time.count() <= commit_bounds_s.at(i)) ++totals_.commits_within.at(i);
  }
}

void Activity::note_failed_commit() {
  const std::scoped_lock lock(mutex_);
  ++totals_.failed_commits;
}

std::optional<std::chrono::milliseconds> Activity::time_left(JobId job) const {
  const std::scoped_lock lock(mutex_);
  const auto forecast = forecasts_.find(job);
  if (forecast == forecasts_.end()) return std::nullopt;
  const auto left = forecast->second.time_left(Forecast::Clock::now());
  if (!left) return std::nullopt;
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::min(*left, longest_forecast));
}

std::vector<Throughput> Activity::throughput() const {
  const std::int64_t present = wall_time_ms() / interval_ms;
  const std::scoped_lock lock(mutex_);
  std::vector<Throughput> series;
  for (std::int64_t interval = present - intervals + 1; interval <= present; ++interval) {
    const auto found = ended_.find(interval);
    series.push_back({interval * interval_ms, found == ended_.end() ? 0 : found->second});
  }
  return series;
}

Activity::Totals Activity::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

// Intervals that lie in the future are from before the clock was set back.
void Activity::count_ended(std::int64_t packs) {
  const std::int64_t present = wall_time_ms() / interval_ms;
  ended_[present] += packs;
  ended_.erase(ended_.begin(), ended_.upper_bound(present - intervals));
  ended_.erase(ended_.upper_bound(present), ended_.end());
}

}  // namespace traygrid
