#include "master/scheduler/pace.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr double weight_of_news = 0.25;
constexpr Seconds shortest_telling_time = 200ms;  // Shorter packs measure noise.
constexpr Seconds least_gain = 5s;  // Not worth holding a worker back for, or running a pack twice.
constexpr double overdue_factor = 2;
constexpr double margin_of_error = 1.2;
constexpr Time frozen_patience = 30s;
constexpr int most_packs_examined = 256;

bool on_gpu(const Resources& share) { return share.gpus > 0; }

int units_of(const Resources& share) { return on_gpu(share) ? share.gpus : share.cpus; }

std::optional<Seconds> work_of(const Job& job, const Resources& share) {
  return job.work.at(on_gpu(share) ? 1 : 0);
}

// What is left of a running attempt's time. One that is overdue may have as long again to go.
struct Outlook {
  Seconds whole;
  Seconds left;
  bool overdue = false;
};

std::optional<Outlook> outlook_of(const Book& book, const Roster& roster, const Attempt& attempt) {
  const auto whole = expected_time(book.job_of(attempt), roster.at(attempt.worker), attempt.resources);
  if (!whole) return std::nullopt;
  const Seconds elapsed = book.time_in_state(attempt.id);
  const bool overdue = elapsed > overdue_factor * *whole;
  return Outlook{*whole, overdue ? elapsed : std::max(*whole - elapsed, Seconds(0)), overdue};
}

}  // namespace

void learn_pace(Book& book, Worker& worker, const Attempt& attempt, Time runtime) {
  const Resources& share = attempt.resources;
  const Seconds spent = std::max<Seconds>(runtime, 100us) * units_of(share);
  const auto known = work_of(book.job_of(attempt), share);
  Speed& speed = worker.speeds.at(on_gpu(share) ? 1 : 0);
  if (known && std::max(Seconds(runtime), *known / speed.factor) >= shortest_telling_time) {
    const double weight = std::max(weight_of_news, 1.0 / ++speed.samples);
    speed.factor = std::clamp(speed.factor * std::pow(*known / spent / speed.factor, weight), 1e-6, 1e6);
  }
  const Seconds work = spent * speed.factor;
  book.set_work(attempt.pack.job, on_gpu(share),
                weight_of_news * work + (1 - weight_of_news) * known.value_or(work));
}

std::optional<Seconds> expected_time(const Job& job, const Worker& worker, const Resources& share) {
  const auto work = work_of(job, share);
  if (!work) return std::nullopt;
  return *work / (worker.speeds.at(on_gpu(share) ? 1 : 0).factor * units_of(share));
}

// It looks at a bounded number of packs, which can only make it too hopeful of the slow worker.
bool would_hold_up(const Book& book, const Roster& roster, const Job& job, const Worker& worker,
                   const Resources& share) {
  const auto own_time = expected_time(job, worker, share);
  if (!own_time || *own_time < least_gain || job.replicas() > 1) return false;
  double others_packs = 0;
  int examined = 0;
  for (auto pack = job.open_packs().rbegin();
       pack != job.open_packs().rend() && ++examined <= most_packs_examined; ++pack) {
    for (const AttemptId id : pack->second.attempts) {
      const auto other =
          book.attempt(id).is_running() ? outlook_of(book, roster, book.attempt(id)) : std::nullopt;
      if (other && !other->overdue)
        others_packs += std::max(0.0, std::floor((*own_time - least_gain - other->left) / other->whole));
    }
  }
  return others_packs >= static_cast<double>(job.offered());
}

bool is_straggling(const Book& book, const Roster& roster, const Attempt& attempt, const Worker& idle,
                   const Resources& share) {
  if (attempt.is_frozen()) return book.time_in_state(attempt.id) > frozen_patience;
  const auto own_time = expected_time(book.job_of(attempt), idle, share);
  const auto holder = outlook_of(book, roster, attempt);
  if (!holder) return own_time && book.time_in_state(attempt.id) > overdue_factor * *own_time + least_gain;
  return holder->left >
         (holder->overdue ? overdue_factor : margin_of_error) * own_time.value_or(holder->whole) + least_gain;
}

}  // namespace traygrid::scheduler
