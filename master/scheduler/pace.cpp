#include "master/scheduler/pace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr double weight_of_news = 0.25;
constexpr double fading = 0.95;
constexpr Seconds shortest_telling_time = 200ms;  // Shorter packs measure noise.
constexpr double overdue_factor = 2;
constexpr double overdue_factor_of_stranger = 1.5;  // Its speed is only a guess.
constexpr double margin_of_error = 1.2;
constexpr Time frozen_patience = 30s;
constexpr Time length_of_handicap = 5min;
constexpr int most_packs_examined = 256;

// Less is not worth holding a worker back for, or running a pack twice. A job with rounds would lose it in
// each.
Seconds least_gain(const Job& job) { return job.terms().execution.has_rounds() ? 200ms : 5000ms; }

// The plan may have said how large each pack is. Otherwise all are taken to be alike.
bool is_sized(const Job& job, std::int64_t index) {
  const Dealing* dealing = job.shards.dealing_of(index);
  return dealing != nullptr && dealing->core_seconds > 0;
}

double size_of(const Job& job, std::int64_t index) {
  return is_sized(job, index) ? job.shards.dealing_of(index)->core_seconds : 1;
}

// The worker has been `ratio` times as fast as was thought.
void adjust(Speed& speed, double ratio, double least_weight) {
  const double weight = std::max(least_weight, 1.0 / ++speed.samples);
  speed.factor = std::clamp(speed.factor * std::pow(ratio, weight), 1e-6, 1e6);
}

std::optional<Seconds> computing_time(const Job& job, double size, const Worker& worker,
                                      const Resources& share) {
  const auto work = job.pace.work.at(kind_of(share));
  if (!work) return std::nullopt;
  return *work * size / (worker.speeds.at(kind_of(share)).present() * units_of(share));
}

// A worker that has had the master's link to itself would now share it with the job's other packs.
Seconds moving_time(const Roster& roster, const Job& job, std::uint64_t bytes, const Worker& worker,
                    Time now) {
  const double share = roster.master_link().rate(now) / std::max(job.live_attempts, 1);
  return Seconds(static_cast<double>(bytes) / std::min(worker.link.latest(now), share));
}

Seconds sending_time(const Roster& roster, const Job& job, const Worker& worker, Time now) {
  return moving_time(roster, job, job.pace.result_bytes, worker, now);
}

// It runs from the lease to the result.
std::optional<Seconds> whole_time(const Roster& roster, const Job& job, std::int64_t index,
                                  const Worker& worker, const Resources& share, Time now) {
  const auto computing = computing_time(job, size_of(job, index), worker, share);
  if (!computing || !job.terms().execution.has_rounds()) return computing;
  const Seconds fetching = fetching_time(roster, job, index, worker, now);
  const bool do_overlap = job.terms().execution.reads_late;
  return (do_overlap ? std::max(fetching, *computing) : fetching + *computing) +
         sending_time(roster, job, worker, now);
}

// What is left of an attempt's time. One that is overdue may have as long again to go.
struct Outlook {
  Seconds whole;
  Seconds left;
  bool overdue = false;
};

std::optional<Outlook> outlook_of(const Book& book, const Roster& roster, const Attempt& attempt) {
  const Job& job = book.job_of(attempt);
  const Worker& worker = roster.at(attempt.worker);
  auto whole = whole_time(roster, job, attempt.pack.index, worker, attempt.resources, book.now());
  if (!whole) return std::nullopt;
  if (attempt.phase == Phase::uploading) whole = sending_time(roster, job, worker, book.now());
  const Seconds elapsed = book.time_in_state(attempt.id);
  const bool is_stranger =
      job.terms().execution.has_rounds() && !worker.speeds.at(kind_of(attempt.resources)).has_finished;
  const bool overdue = elapsed > (is_stranger ? overdue_factor_of_stranger : overdue_factor) * *whole;
  return Outlook{*whole, overdue ? elapsed : std::max(*whole - elapsed, Seconds(0)), overdue};
}

// A worker that is always overtaken by copies would never finish a pack, and so never be known as slow. It
// would have taken longer than it has had, and perhaps far longer.
void handicap_the_overtaken(const Book& book, Roster& roster, const Attempt& winner) {
  constexpr double severity = 16;
  const Job& job = book.job_of(winner);
  if (!job.terms().execution.has_rounds() || job.replicas() > 1) return;
  for (const AttemptId id : book.pack_of(winner).attempts) {
    const Attempt& loser = book.attempt(id);
    if (id >= winner.id || !loser.is_running()) continue;
    const auto outlook = outlook_of(book, roster, loser);
    if (!outlook || !outlook->overdue) continue;
    Speed& speed = roster.at(loser.worker).speeds.at(kind_of(loser.resources));
    speed.handicap = std::min(1e6, speed.handicap * severity * (outlook->left / outlook->whole));
    speed.handicapped_until = book.now() + length_of_handicap;
  }
}

}  // namespace

// A pack that has waited long for its inputs tells of the link, and not of the worker's speed, unless it went
// on for long even after they had come.
void learn_pace(Book& book, Roster& roster, const Attempt& attempt, const Report& report) {
  const Job& job = book.job_of(attempt);
  const std::size_t kind = kind_of(attempt.resources);
  Worker& worker = roster.at(attempt.worker);
  Speed& speed = worker.speeds.at(kind);
  Pace& pace = book.pace_of(job.id());
  std::optional<Seconds>& known = pace.work.at(kind);
  const auto computing = std::max<Seconds>({report.runtime - report.waited, report.runtime / 2, 100us});
  const bool is_telling = 4 * report.waited <= report.runtime;
  pace.size = size_of(job, attempt.pack.index);
  const Seconds spent = computing * units_of(attempt.resources) / pace.size;

  if (is_telling && is_sized(job, attempt.pack.index)) {
    Pace::Tally& tally = pace.tallies.at(kind)[worker.id];
    tally = {tally.size + pace.size, tally.spent + spent * pace.size};
  } else if (is_telling && known && std::max(computing, *known / speed.factor) >= shortest_telling_time) {
    adjust(speed, *known / spent / speed.factor, weight_of_news);
  } else if (const auto expected = computing_time(job, pace.size, worker, attempt.resources);
             expected && report.runtime - report.waited > overdue_factor * *expected + least_gain(job)) {
    adjust(speed, *expected / (report.runtime - report.waited) / speed.handicap, weight_of_news);
  }
  const Seconds work = spent * speed.factor;
  known = weight_of_news * work + (1 - weight_of_news) * known.value_or(work);
  speed.has_finished = true;
  speed.handicap = 1;

  pace.result_bytes = report.result_bytes;
  pace.moving = fading * pace.moving + fetching_time(roster, job, attempt.pack.index, worker, book.now()) +
                sending_time(roster, job, worker, book.now());
  pace.computing = fading * pace.computing + computing;
  handicap_the_overtaken(book, roster, attempt);
}

// Dealt packs end together, so no worker can be judged before the others have been heard. Each is held
// against the median. Small differences are more often chance than not, and would only move shards to and
// fro.
void learn_from_round(Book& book, Roster& roster, JobId job) {
  constexpr double weight_of_round = 0.5;
  constexpr double chance = 1.15;
  roster.review_links(book.now());
  Pace& pace = book.pace_of(job);
  for (std::size_t kind = 0; kind < pace.tallies.size(); ++kind) {
    std::vector<std::pair<Seconds, Speed*>> works;
    Seconds longest{};
    for (const auto& [id, tally] : std::exchange(pace.tallies.at(kind), {})) {
      if (!roster.all().contains(id)) continue;
      Speed& speed = roster.at(id).speeds.at(kind);
      works.emplace_back(tally.spent / tally.size * speed.factor, &speed);
      longest = std::max(longest, tally.spent);
    }
    if (works.empty()) continue;
    std::ranges::sort(works, {}, [](const auto& each) { return each.first; });
    const Seconds median = works[(works.size() - 1) / 2].first;
    pace.dealt_work.at(kind) = median;
    if (longest < shortest_telling_time) continue;
    for (const auto& [work, speed] : works) {
      const double ratio = median / work;
      adjust(*speed, ratio / std::clamp(ratio, 1 / chance, chance), weight_of_round);
    }
  }
}

std::optional<Seconds> expected_time(const Job& job, const Worker& worker, const Resources& share) {
  return computing_time(job, job.pace.size, worker, share);
}

Seconds fetching_time(const Roster& roster, const Job& job, std::int64_t index, const Worker& worker,
                      Time now) {
  return moving_time(roster, job, job.shards.bytes_to_fetch(index, worker.id), worker, now);
}

// No end of an overdue pack is in sight. A worker that has only queued packs is waiting for their inputs.
Seconds time_until_free(const Book& book, const Roster& roster, const Job& job, WorkerId worker) {
  std::optional<Seconds> running;
  std::optional<Seconds> queued;
  for (const AttemptId id : book.attempts_of(worker)) {
    const Attempt& attempt = book.attempt(id);
    if (attempt.pack.job != job.id() || (!attempt.is_running() && attempt.phase != Phase::queued)) continue;
    const auto outlook = outlook_of(book, roster, attempt);
    if (!outlook) return Seconds(0);
    std::optional<Seconds>& least = attempt.is_running() ? running : queued;
    least = std::min(least.value_or(Seconds::max()), outlook->overdue ? Seconds::max() : outlook->left);
  }
  return running.value_or(queued.value_or(Seconds(0)));
}

// It looks at a bounded number of packs, which can only make it too hopeful of the slow worker.
bool would_hold_up(const Book& book, const Roster& roster, const Job& job, std::int64_t index,
                   const Worker& worker, const Resources& share) {
  const auto own_time = whole_time(roster, job, index, worker, share, book.now());
  if (!own_time || *own_time < least_gain(job) || job.replicas() > 1) return false;
  double others_packs = 0;
  int examined = 0;
  for (auto pack = job.open_packs().rbegin();
       pack != job.open_packs().rend() && ++examined <= most_packs_examined; ++pack) {
    for (const AttemptId id : pack->second.attempts) {
      const auto other =
          book.attempt(id).is_running() ? outlook_of(book, roster, book.attempt(id)) : std::nullopt;
      if (other && !other->overdue)
        others_packs += std::max(0.0, std::floor((*own_time - least_gain(job) - other->left) / other->whole));
    }
  }
  return others_packs >= static_cast<double>(job.offered());
}

bool is_straggling(const Book& book, const Roster& roster, const Attempt& attempt, const Worker& idle,
                   const Resources& share) {
  if (attempt.is_frozen()) return book.time_in_state(attempt.id) > frozen_patience;
  const Job& job = book.job_of(attempt);
  const auto own_time = whole_time(roster, job, attempt.pack.index, idle, share, book.now());
  const auto holder = outlook_of(book, roster, attempt);
  if (!holder)
    return own_time && book.time_in_state(attempt.id) > overdue_factor * *own_time + least_gain(job);
  const Seconds copy_time = own_time.value_or(holder->whole);
  if (!job.terms().execution.has_rounds())
    return holder->left > (holder->overdue ? overdue_factor : margin_of_error) * copy_time + least_gain(job);
  // The copy that loses costs its worker all that its runner has loaded.
  constexpr Seconds reloading = 1s;
  if (holder->overdue) return holder->left > margin_of_error * copy_time + reloading;
  // Rates swing with the load on the master's link, to which a copy adds. So one link must be far the slower.
  const Seconds moving = fetching_time(roster, job, attempt.pack.index, idle, book.now()) +
                         sending_time(roster, job, idle, book.now());
  return holder->left > margin_of_error * copy_time + 2 * moving + least_gain(job);
}

}  // namespace traygrid::scheduler
