#include "master/store/accounting.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "master/scheduler/events.hpp"

namespace traygrid::store {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::milliseconds;

// Each length divides the next. A period is merged once the longer one that holds it is `kept_for` old.
constexpr std::array<milliseconds, 4> period_lengths{1min, 1h, days(1), days(30)};
constexpr std::array<milliseconds, 3> kept_for{2h, days(8), days(400)};

constexpr std::array<milliseconds, 6> step_lengths{1min, 1h, 6h, days(1), days(7), days(30)};
constexpr int most_steps = 100;
constexpr std::size_t most_series = 40;
constexpr int half_lives_remembered = 12;
constexpr std::string_view no_group = "(no group)";

double in_seconds(milliseconds time) { return std::chrono::duration<double>(time).count(); }

WallTime round_down(WallTime moment, milliseconds length) { return moment - moment % length; }

// The periods of this level that end by then belong in the next.
WallTime merged_until(std::size_t level, WallTime now) {
  return round_down(now - kept_for.at(level), period_lengths.at(level + 1));
}

void add_row(Database& database, UsageBy kind, const std::optional<std::string>& user,
             std::optional<WorkerId> worker, Period period, const ComputeTime& time) {
  database.run(
      "INSERT INTO compute_time AS c VALUES (?1, ?2, ?3,"
      "  coalesce(?4, (SELECT name FROM workers WHERE id = ?5), ''),"
      "  coalesce((SELECT group_name FROM allotments WHERE name = ?4), ''), ?6, ?7, ?8, ?9, ?10)"
      "  ON CONFLICT (period_ms, kind, ends_at_ms, name, group_name) DO UPDATE"
      "  SET core_ms = c.core_ms + ?6, gpu_ms = c.gpu_ms + ?7, packs = c.packs + ?8,"
      "    lost_core_ms = c.lost_core_ms + ?9, lost_gpu_ms = c.lost_gpu_ms + ?10",
      period.length, kind, period.end, user, worker, time.cores, time.gpus, time.packs, time.lost_cores,
      time.lost_gpus);
}

milliseconds step_for(Period first, WallTime now) {
  const auto suits = [&](milliseconds step) {
    return step >= first.length && (now - first.start()) / step < most_steps;
  };
  return *std::find_if(step_lengths.begin(), step_lengths.end() - 1, suits);
}

// One name's time in each step that has any. Steps are numbered from 1970.
struct Account {
  std::string name;
  ComputeTime total;
  std::map<std::int64_t, ComputeTime> steps;
};

// Whose rows the question may read: all, one user's or one group's.
struct Scope {
  std::optional<std::string> user;
  std::optional<std::string> group;
};

Scope scope_of(Database& database, const UsageQuestion& question) {
  if (!question.asker || question.by != UsageBy::group) return {.user = question.asker};
  const auto group =
      database.one<std::string>("SELECT group_name FROM allotments WHERE name = ?", question.asker)
          .value_or("");
  return {.user = group.empty() ? question.asker : std::nullopt, .group = group};
}

// The most core time comes first.
std::vector<Account> load_accounts(Database& database, const UsageQuestion& question, WallTime from,
                                   milliseconds step) {
  const bool by_group = question.by == UsageBy::group;
  const Scope scope = scope_of(database, question);
  std::map<std::string, Account> by_name;
  for (const milliseconds length : period_lengths) {
    Rows rows = database.query(
        "SELECT CASE WHEN ?1 = 1 THEN group_name ELSE name END, (ends_at_ms - 1) / ?2,"
        "  CAST(sum(core_ms) AS BIGINT), CAST(sum(gpu_ms) AS BIGINT), CAST(sum(packs) AS BIGINT),"
        "  CAST(sum(lost_core_ms) AS BIGINT), CAST(sum(lost_gpu_ms) AS BIGINT)"
        "  FROM compute_time WHERE period_ms = ?3 AND kind = ?4 AND ends_at_ms > ?5"
        "  AND (?6 IS NULL OR name = ?6) AND (?7 IS NULL OR group_name = ?7) GROUP BY 1, 2",
        by_group, step, length, by_group ? UsageBy::user : question.by, from, scope.user, scope.group);
    while (rows.next()) {
      Account& account = by_name[rows.take<std::string>()];
      ComputeTime& in_step = account.steps[rows.take<std::int64_t>()];
      ComputeTime time;
      rows.into(time.cores, time.gpus, time.packs, time.lost_cores, time.lost_gpus);
      in_step += time;
      account.total += time;
    }
  }
  std::vector<Account> accounts;
  for (auto& [name, account] : by_name) {
    account.name = by_group && name.empty() ? no_group : name;
    accounts.push_back(std::move(account));
  }
  std::ranges::stable_sort(accounts, std::greater(), [](const Account& each) { return each.total.cores; });
  return accounts;
}

}  // namespace

Period period_of(WallTime moment, WallTime now) {
  std::size_t level = 0;
  while (level < kept_for.size() && moment < merged_until(level, now)) ++level;
  const milliseconds length = period_lengths.at(level);
  return {length, round_down(moment, length) + length};
}

ComputeTime& ComputeTime::operator+=(const ComputeTime& more) {
  cores += more.cores;
  gpus += more.gpus;
  packs += more.packs;
  lost_cores += more.lost_cores;
  lost_gpus += more.lost_gpus;
  return *this;
}

void add_compute_time(Database& database, const std::string& user, Period period, const ComputeTime& time) {
  add_row(database, UsageBy::user, user, std::nullopt, period, time);
}

void add_compute_time(Database& database, WorkerId worker, Period period, const ComputeTime& time) {
  add_row(database, UsageBy::worker, std::nullopt, worker, period, time);
}

void merge_old_periods(Database& database, WallTime now) {
  for (std::size_t level = 0; level < kept_for.size(); ++level) {
    const milliseconds length = period_lengths.at(level);
    const WallTime until = merged_until(level, now);
    database.run(
        "INSERT INTO compute_time AS c SELECT ?1, kind, ((ends_at_ms - 1) / ?1 + 1) * ?1, name, group_name,"
        "  sum(core_ms), sum(gpu_ms), sum(packs), sum(lost_core_ms), sum(lost_gpu_ms) FROM compute_time"
        "  WHERE period_ms = ?2 AND kind IN ('user', 'worker') AND ends_at_ms <= ?3 GROUP BY 2, 3, 4, 5"
        "  ON CONFLICT (period_ms, kind, ends_at_ms, name, group_name) DO UPDATE"
        "  SET core_ms = c.core_ms + excluded.core_ms, gpu_ms = c.gpu_ms + excluded.gpu_ms,"
        "    packs = c.packs + excluded.packs, lost_core_ms = c.lost_core_ms + excluded.lost_core_ms,"
        "    lost_gpu_ms = c.lost_gpu_ms + excluded.lost_gpu_ms",
        period_lengths.at(level + 1), length, until);
    database.run(
        "DELETE FROM compute_time WHERE period_ms = ? AND kind IN ('user', 'worker') AND ends_at_ms <= ?",
        length, until);
  }
}

void save_metered_attempt(Database& database, AttemptId attempt, const MeteredAttempt& metered) {
  database.run(
      "INSERT INTO metered_attempts VALUES (?1, ?2, ?3, ?4)"
      "  ON CONFLICT (attempt) DO UPDATE SET counted_ms = ?2, saved_ms = ?3, ran_until_ms = ?4",
      attempt, metered.counted, metered.saved, metered.ran_until);
}

void drop_metered_attempt(Database& database, AttemptId attempt) {
  database.run("DELETE FROM metered_attempts WHERE attempt = ?", attempt);
}

std::map<AttemptId, MeteredAttempt> load_metered_attempts(Database& database) {
  database.run("DELETE FROM metered_attempts WHERE attempt NOT IN (SELECT id FROM attempts)");
  return database.query("SELECT attempt, counted_ms, saved_ms, ran_until_ms FROM metered_attempts")
      .by_key<AttemptId>(&MeteredAttempt::counted, &MeteredAttempt::saved, &MeteredAttempt::ran_until);
}

// Periods that lie ahead, for the clock has been put back, count in the last step.
UsageReport report_usage(Database& database, const UsageQuestion& question) {
  const Period first = period_of(std::max(question.since, WallTime()), question.now);
  const milliseconds step = step_for(first, question.now);
  const std::int64_t first_step = first.start() / step;
  const std::int64_t steps = question.now / step - first_step + 1;
  UsageReport report{
      .from_ms = first.start().count(), .first_step_ms = first_step * step.count(), .step_ms = step.count()};
  for (const Account& account : load_accounts(database, question, first.start(), step)) {
    const ComputeTime& total = account.total;
    report.items.push_back({account.name, in_seconds(total.cores), in_seconds(total.gpus), total.packs,
                            in_seconds(total.lost_cores), in_seconds(total.lost_gpus)});
    if (report.series.size() < most_series)
      report.series.push_back({std::vector<double>(steps), std::vector<double>(steps)});
    for (const auto& [number, time] : account.steps) {
      const std::int64_t place = std::min(number - first_step, steps - 1);
      report.series.back().core_seconds.at(place) += in_seconds(time.cores);
      report.series.back().gpu_seconds.at(place) += in_seconds(time.gpus);
    }
  }
  return report;
}

std::map<std::string, double> recent_use(Database& database, WallTime now) {
  std::map<std::string, double> use;
  for (const milliseconds length : period_lengths) {
    Rows rows = database.query(
        "SELECT name, ends_at_ms, core_ms + ? * gpu_ms FROM compute_time"
        "  WHERE period_ms = ? AND kind = 'user' AND ends_at_ms > ?",
        scheduler::cores_per_gpu, length, now - half_lives_remembered * scheduler::use_half_life);
    while (rows.next()) {
      double& faded = use[rows.take<std::string>()];
      const milliseconds age = std::max(now - (rows.take<WallTime>() - length / 2), 0ms);
      const double weight = std::exp2(-in_seconds(age) / in_seconds(scheduler::use_half_life));
      faded += weight * in_seconds(rows.take<milliseconds>());
    }
  }
  return use;
}

}  // namespace traygrid::store
