// The time that packs have computed, summed by period, once for each user and once for each worker. It names
// neither jobs nor workers' numbers, and so outlives both.
//
// Periods are minutes at first. As they age they are merged into hours, days and at last spans of 30 days, so
// that a name that is always busy has about 750 rows, and 12 more for each further year.
#pragma once

#include <map>

#include "common/protocol/usage.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

using WallTime = std::chrono::milliseconds;  // Since 1970.

struct Period {
  std::chrono::milliseconds length{};
  WallTime end{};

  WallTime start() const { return end - length; }
  auto operator<=>(const Period&) const = default;
};

// The period that holds `moment`, with the length that is kept for moments of its age.
Period period_of(WallTime moment, WallTime now);

struct ComputeTime {
  std::chrono::milliseconds cores{};
  std::chrono::milliseconds gpus{};
  std::int64_t packs = 0;
  std::chrono::milliseconds lost_cores{};
  std::chrono::milliseconds lost_gpus{};

  ComputeTime& operator+=(const ComputeTime& more);
};

// It counts for the group that the user is in now.
void add_compute_time(Database& database, const std::string& user, Period period, const ComputeTime& time);
// It counts for the name that the worker has now.
void add_compute_time(Database& database, WorkerId worker, Period period, const ComputeTime& time);
void merge_old_periods(Database& database, WallTime now);

// What a restart must know of an open attempt, so as to count none of its time twice.
struct MeteredAttempt {
  std::chrono::milliseconds counted{};  // Its running time that has been added.
  std::chrono::milliseconds saved{};    // Its running time that has gone into a checkpoint.
  WallTime ran_until{};

  bool operator==(const MeteredAttempt&) const = default;
};

void save_metered_attempt(Database& database, AttemptId attempt, const MeteredAttempt& metered);
void drop_metered_attempt(Database& database, AttemptId attempt);
// Also drops those that are no longer open.
std::map<AttemptId, MeteredAttempt> load_metered_attempts(Database& database);

struct UsageQuestion {
  UsageBy by = UsageBy::user;
  WallTime since{};  // All of the period that holds this moment counts.
  WallTime now{};
  // The answer is limited to this user or, by group, to the group that they are in.
  std::optional<std::string> asker;
};

UsageReport report_usage(Database& database, const UsageQuestion& question);

// For `Snapshot::recent_use`.
std::map<std::string, double> recent_use(Database& database, WallTime now);

}  // namespace traygrid::store
