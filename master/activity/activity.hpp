// What has been going on since the master started, kept in memory for those who watch. It learns only of what
// has been committed. Any thread may call.
#pragma once

#include <array>
#include <span>

#include "master/activity/change_log.hpp"
#include "master/activity/forecast.hpp"
#include "master/reports.hpp"

namespace traygrid {

class Activity {
 public:
  using Seconds = Forecast::Seconds;

  // The gist of one event's records.
  struct News {
    News(const std::vector<scheduler::Record>& records, std::span<const Result> results);

    std::vector<scheduler::JobRecord> jobs;
    std::map<JobId, Seconds> runtimes;  // Of one pack that is done.
    std::int64_t packs_done = 0;
    std::int64_t packs_failed = 0;
  };

  static constexpr std::array commit_bounds_s{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0};

  struct Totals {
    std::int64_t packs_done = 0;
    std::int64_t packs_failed = 0;
    std::int64_t commits = 0;
    std::int64_t failed_commits = 0;
    Seconds commit_time{};
    std::array<std::int64_t, commit_bounds_s.size()> commits_within{};  // Each bound.
  };

  void note(const News& news);
  void note_commit(Seconds time);
  void note_failed_commit();

  ChangeLog& changes() { return changes_; }
  std::optional<std::chrono::milliseconds> time_left(JobId job) const;
  // The packs that ended in each ten seconds of the last hour, oldest first.
  std::vector<Throughput> throughput() const;
  Totals totals() const;

 private:
  void count_ended(std::int64_t packs);

  ChangeLog changes_;
  mutable std::mutex mutex_;
  std::map<JobId, Forecast> forecasts_;
  std::map<std::int64_t, std::int64_t> ended_;  // By the number of the interval since 1970.
  Totals totals_;
};

}  // namespace traygrid
