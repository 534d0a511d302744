#include "master/scheduler/preemption.hpp"

#include <algorithm>
#include <limits>

#include "master/scheduler/pace.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr Time least_run = 10s;
constexpr Time wait_before_evicting = 15s;
constexpr Time time_to_take_back = 1min;
constexpr int most_evictions = 2;
constexpr int most_frozen_for_each_core = 2;  // They keep their memory, whether or not they have declared it.

// A pack that keeps checkpoints is asked for one, but may fall back on its last.
double work_lost_by(const Book& book, const Attempt& attempt, Directive directive) {
  if (directive != Directive::evict) return 0;
  const Time most = book.job_of(attempt).terms().checkpoint_interval.value_or(Time::max());
  return Seconds(std::min(book.time_in_state(attempt.id), most)).count() * load_of(attempt.resources);
}

bool may_evict(const Book& book, const Worker& worker, const Attempt& attempt, const Account& claimant) {
  const Job& job = book.job_of(attempt);
  const bool is_costly = book.time_in_state(attempt.id) >= least_run;
  const bool has_waited = book.now() - claimant.waiting_since >= wait_before_evicting;
  if (!has_waited && (is_costly || !has_just_preempted(book, claimant))) return false;
  if (is_costly && book.pack_of(attempt).costly_preemptions >= most_evictions &&
      !job.terms().checkpoint_interval)
    return false;
  const auto expected = expected_time(job, worker, attempt.resources);
  return !expected || std::chrono::abs(*expected - book.time_in_state(attempt.id)) > least_run / 2;
}

// Whether the claimant could have even a single core at its cost.
bool may_give_way(const Book& book, const Worker& worker, const Attempt& attempt, const Job& job,
                  const Account& claimant) {
  const Job& own = book.job_of(attempt);
  const Account& holder = book.account_of(own);
  const Transfer least{1, load_of(attempt.resources),
                       !own.terms().execution.can_freeze || attempt.resources.gpus > 0};
  if (&holder == &claimant || !may_displace(claimant, holder, least)) return false;
  return own.terms().priority == job.terms().priority && !attempt.pack.is_plan() &&
         (book.time_in_state(attempt.id) >= least_run || has_just_preempted(book, claimant)) &&
         (!least.loses_work || may_evict(book, worker, attempt, claimant));
}

// Those with least to lose come first, then those of the user who has most, and then the youngest.
std::vector<const Attempt*> candidates_for(const Book& book, const Worker& worker, const Job& job) {
  const Account& claimant = book.account_of(job);
  std::vector<const Attempt*> candidates;
  int frozen_cores = 0;
  for (const AttemptId id : book.attempts_of(worker.id)) {
    const Attempt& attempt = book.attempt(id);
    if (attempt.is_frozen() && attempt.pack.job != job.id()) frozen_cores += attempt.resources.cpus;
    if (attempt.is_running() && may_give_way(book, worker, attempt, job, claimant))
      candidates.push_back(&attempt);
  }
  if (frozen_cores >= most_frozen_for_each_core * worker.offer.profile.hardware.cpus) return {};
  std::ranges::sort(candidates, {}, [&](const Attempt* each) {
    return std::tuple(work_lost_by(book, *each, way_to_displace(book, *each)),
                      -book.account_of(book.job_of(*each)).level(), -each->id.value);
  });
  return candidates;
}

}  // namespace

bool has_just_preempted(const Book& book, const Account& account) {
  return account.preempted_at && book.now() - *account.preempted_at < time_to_take_back;
}

std::optional<Preemption> preempt_for(const Book& book, const Worker& worker, const Job& job,
                                      const Fit& fit) {
  const auto room = make_room(book, worker, candidates_for(book, worker, job), fit);
  if (!room) return std::nullopt;

  const Account& claimant = book.account_of(job);
  Preemption preemption{.room = *room, .lowest_level = std::numeric_limits<double>::infinity()};
  std::map<const Account*, Transfer> transfers;
  int given_up = 0;
  for (const auto& [id, directive] : room->victims) {
    const Attempt& victim = book.attempt(id);
    if (directive == victim.directive) continue;
    if (directive == Directive::evict && !may_evict(book, worker, victim, claimant)) return std::nullopt;
    Transfer& transfer = transfers[&book.account_of(book.job_of(victim))];
    given_up += load_of(victim.resources);
    transfer.given_up += load_of(victim.resources);
    transfer.loses_work |= directive == Directive::evict;
    if (directive == Directive::evict && book.time_in_state(id) >= least_run)
      preemption.costly_victims.push_back(id);
    preemption.lost_work += work_lost_by(book, victim, directive);
  }
  for (auto& [holder, transfer] : transfers) {
    transfer.gained =
        std::min(load_of(room->share), given_up);  // What lay idle, such as a GPU, costs nobody.
    if (!may_displace(claimant, *holder, transfer)) return std::nullopt;
    preemption.lowest_level = std::min(preemption.lowest_level, holder->level());
  }
  return preemption;
}

bool would_be_preempted(const Book& book, const Attempt& frozen, const Job& job, const Resources& share) {
  const Job& own = book.job_of(frozen);
  if (own.terms().priority != job.terms().priority || own.terms().owner == job.terms().owner) return false;
  Account thawed = book.account_of(own);
  thawed.held.cpus += frozen.resources.cpus;
  return may_displace(book.account_of(job), thawed,
                      {std::min(load_of(share), frozen.resources.cpus), frozen.resources.cpus});
}

const Attempt* first_over_cap(const Book& book) {
  const auto is_over = [](const Account& account) {
    return account.exceeds_core_cap() || account.exceeds_gpu_cap();
  };
  if (std::ranges::none_of(book.shares().accounts(),
                           [&](const auto& entry) { return is_over(entry.second); }))
    return nullptr;
  const Attempt* cheapest = nullptr;
  std::tuple<int, double, std::int64_t> least;
  for (const auto& [priority, id] : book.underway()) {
    const Attempt& attempt = book.attempt(id);
    const Account& account = book.account_of(book.job_of(attempt));
    const bool would_help =
        account.exceeds_gpu_cap() ? attempt.resources.gpus > 0 : account.exceeds_core_cap();
    if (!attempt.is_running() || !would_help) continue;
    const std::tuple cost(priority, work_lost_by(book, attempt, way_to_displace(book, attempt)), -id.value);
    if (cheapest == nullptr || cost < least) std::tie(cheapest, least) = std::pair(&attempt, cost);
  }
  return cheapest;
}

}  // namespace traygrid::scheduler
