#include "master/scheduler/dispatch.hpp"

#include <algorithm>
#include <cmath>

#include "master/scheduler/pace.hpp"
#include "master/scheduler/placement.hpp"
#include "master/scheduler/preemption.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr Seconds queue_horizon = 1s;
constexpr std::int64_t max_queue_per_slot = 64;
constexpr std::size_t remembered_data_keys = 16;
constexpr std::size_t stragglers_examined = 256;
constexpr std::size_t idlers_at_a_look = 16;
constexpr int most_spare_copies = 2;  // The first may have gone to a machine that is slow too.
constexpr Time longest_freeze = 10min;
constexpr std::size_t first_picks = 4;  // One of these nearly always fits, however many users wait.

// How many packs may wait behind a running one. None near the job's end, where free slots should have them.
std::int64_t queue_depth(const Job& job, std::optional<Seconds> runtime, int owners_cpus) {
  if (!runtime) return 0;
  const auto fitting =
      static_cast<std::int64_t>(queue_horizon / std::max(*runtime, queue_horizon / max_queue_per_slot));
  return std::min(std::max<std::int64_t>(fitting, 1), job.offered() / owners_cpus / 2);
}

// Until the shares are first reviewed, it may be the whole pool.
int cpus_due_to(const Book& book, const Roster& roster, const Job& job) {
  const double share = book.shares().standing_of(job.terms().owner).share_cores;
  return share > 0 ? std::max(static_cast<int>(std::ceil(share)), job.usage.cpus) : roster.pool().cpus;
}

bool holds_data(const Worker& worker, const Job& job) {
  return std::ranges::count(worker.data_keys, job.terms().data_key) > 0;
}

}  // namespace

void Dispatcher::clear(const Worker& worker) {
  if (worker.offer.planner) return;
  std::vector<std::pair<AttemptId, Directive>> changes;
  for (const AttemptId id : book_.attempts_of(worker.id)) {
    const Attempt& attempt = book_.attempt(id);
    const Job& job = book_.job_of(attempt);
    // A paused pack would keep a draining worker for ever.
    const bool must_leave = worker.mode == Mode::disabled || (worker.mode == Mode::draining && job.paused);
    if (attempt.phase == Phase::queued && (job.paused || !selection_.serves(worker, job))) {
      changes.emplace_back(id, Directive::recall);
    } else if (attempt.phase == Phase::running && must_leave) {
      changes.emplace_back(id, Directive::evict);
    } else if (attempt.is_running() && (job.paused || worker.stops_packs())) {
      changes.emplace_back(id, way_to_displace(book_, attempt));
    }
  }
  for (const auto& [id, directive] : changes) book_.direct(id, directive);
}

void Dispatcher::feed(Worker& worker) {
  if (worker.withheld) {
    while (!worker.stops_packs() && thaw_next(worker, {})) {
    }
    return;
  }
  std::vector<Pick> picks = fill(worker, first_picks);
  const auto may_have_missed_some = [&] {
    const bool could_displace =
        !book_.underway().empty() && book_.underway().begin()->first < picks.back().job->terms().priority;
    return could_displace || free_resources(book_, worker).cpus > 0;
  };
  if (picks.size() >= first_picks && may_have_missed_some()) picks = fill(worker, SIZE_MAX);

  const Resources free = free_resources(book_, worker);
  roster_.set_hungry(worker, free.cpus > 0);
  if (worker.offer.planner) return;
  if (!picks.empty()) queue_ahead(worker, picks);
  if (free.cpus > 0 && !recall_for(worker, free) && picks.empty()) relieve_stragglers(worker);
}

// Returns the picks that it has no room for. A frozen pack that has made way in vain goes on after all.
std::vector<Pick> Dispatcher::fill(Worker& worker, std::size_t enough_picks) {
  for (;;) {
    std::vector<Pick> picks = selection_.picks(worker, enough_picks);
    if (!thaw_next(worker, picks) && !lease_next(worker, picks) && !thaw_next(worker, {})) return picks;
  }
}

// Those that hold the first job's data come first, and then the fastest.
void Dispatcher::feed_the_hungry() {
  const Offers& offers = book_.offers(false);
  const auto all_taken = [&] { return offers.empty() && book_.offers(true).empty(); };
  if (all_taken()) return;
  std::vector<std::tuple<bool, bool, double, std::int64_t>> heap;
  for (const WorkerId id : roster_.hungry()) {
    const Worker& worker = roster_.at(id);
    const bool has_data = !offers.empty() && holds_data(worker, book_.job(offers.first()));
    heap.emplace_back(worker.offer.planner, has_data, worker.speeds[0].present(), -id.value);
  }
  for (std::ranges::make_heap(heap); !heap.empty() && !all_taken(); heap.pop_back()) {
    std::ranges::pop_heap(heap);
    feed(roster_.at({-std::get<std::int64_t>(heap.back())}));
  }
}

std::set<WorkerId> Dispatcher::next_idlers() {
  std::set<WorkerId> idlers;
  if (book_.underway().empty() && book_.uploading().empty() && book_.offers(false).empty()) return idlers;
  const std::set<WorkerId>& hungry = roster_.hungry();
  while (idlers.size() < std::min(hungry.size(), idlers_at_a_look)) {
    const auto next = hungry.upper_bound(last_idler_);
    idlers.insert(last_idler_ = next == hungry.end() ? *hungry.begin() : *next);
  }
  return idlers;
}

void Dispatcher::make_way_for(JobId id) {
  const Offers& offers = book_.offers(false);
  if (!offers.contains(id)) return;
  const Job& job = book_.job(id);

  std::vector<AttemptId> in_the_way;
  for (const auto& [other_id, attempts] : book_.queued()) {
    if (other_id == id || book_.job(other_id).terms().priority > job.terms().priority) continue;
    std::ranges::copy_if(attempts, std::back_inserter(in_the_way), [&](AttemptId each) {
      const Attempt& attempt = book_.attempt(each);
      return selection_.serves(roster_.at(attempt.worker), job) &&
             !deserves_queue(book_.job(other_id), attempt.resources, job);
    });
  }
  for (const AttemptId attempt : in_the_way) book_.direct(attempt, Directive::recall);

  const Book::Underway& underway = book_.underway();
  for (auto next = underway.begin();
       next != underway.end() && next->first < job.terms().priority && offers.contains(id);) {
    const auto key = *next;
    if (Worker& worker = roster_.at(book_.attempt(key.second).worker); worker.polling) feed(worker);
    next = underway.upper_bound(key);
  }
  take_slots_back(job);
}

bool Dispatcher::has_better_claim(const Pick& pick, const Attempt& frozen) const {
  const Worker& worker = roster_.at(frozen.worker);
  const auto room = find_room(book_, worker, *pick.job, fit_of(book_, *pick.job, worker));
  if (!room) return false;
  if (pick.job->terms().priority > book_.job_of(frozen).terms().priority) return true;
  return would_be_preempted(book_, frozen, *pick.job, room->share) &&
         !has_frozen_pack_first(worker, *pick.job);
}

// Whether the job's owner has a frozen pack here that could go on in place of a new one.
bool Dispatcher::has_frozen_pack_first(const Worker& worker, const Job& job) const {
  return !book_.frozen().empty() && std::ranges::any_of(book_.attempts_of(worker.id), [&](AttemptId id) {
    const Attempt& attempt = book_.attempt(id);
    const Job& own = book_.job_of(attempt);
    return attempt.is_frozen() && !own.paused && own.terms().owner == job.terms().owner &&
           own.terms().priority >= job.terms().priority &&
           fit_of(book_, attempt)(free_resources(book_, worker));
  });
}

// A frozen pack goes on before any new one of its priority, unless it would have to give way to that.
bool Dispatcher::thaw_next(const Worker& worker, const std::vector<Pick>& picks) {
  for (const AttemptId id : book_.attempts_of(worker.id)) {
    const Attempt& attempt = book_.attempt(id);
    if (!attempt.is_frozen() || book_.job_of(attempt).paused) continue;
    const auto room = find_room(book_, worker, book_.job_of(attempt), fit_of(book_, attempt));
    if (!room ||
        std::ranges::any_of(picks, [&](const Pick& pick) { return has_better_claim(pick, attempt); }))
      continue;
    vacate(worker, *room);
    book_.direct(id, Directive::proceed);
    return true;
  }
  return false;
}

bool Dispatcher::lease_next(Worker& worker, const std::vector<Pick>& picks) {
  for (const Pick& pick : picks) {
    if (has_frozen_pack_first(worker, *pick.job)) continue;
    const auto room = find_room(book_, worker, *pick.job, fit_of(book_, *pick.job, worker));
    if (!room && must_wait_for(worker, *pick.job)) return false;
    const auto index = room ? pack_for(worker, *pick.job, room->share) : std::nullopt;
    if (!index) continue;
    lease(worker, {pick.job, *index}, *room);
    if (!worker.offer.planner) book_.note_served(*pick.job);
    return true;
  }
  return false;
}

// A plan that has dealt a pack to this worker has allowed for its speed.
std::optional<std::int64_t> Dispatcher::pack_for(const Worker& worker, const Job& job,
                                                 const Resources& share) const {
  const auto index = selection_.next_pack(worker, job, share.gpus > 0);
  if (!index || worker.offer.planner || is_dealt_to(worker, share.gpus > 0, job, *index)) return index;
  return would_hold_up(book_, roster_, job, *index, worker, share) ? std::nullopt : index;
}

// A job that runs nowhere, and lacks only cores or memory here, would starve if smaller packs kept filling
// the gaps.
bool Dispatcher::must_wait_for(const Worker& worker, const Job& job) const {
  Resources emptied = resources_of(worker.offer.profile.hardware);
  emptied.gpus = free_resources(book_, worker).gpus;
  return job.usage.cpus == 0 && fit_of(book_, job, worker)(emptied);
}

void Dispatcher::lease(Worker& worker, const Pick& pick, const Room& room) {
  vacate(worker, room);
  book_.lease(pick.job->id(), pick.index, worker.id, room.share, Phase::running);
  if (pick.job->terms().data_key.empty() || holds_data(worker, *pick.job)) return;
  worker.data_keys.push_back(pick.job->terms().data_key);
  if (worker.data_keys.size() > remembered_data_keys) worker.data_keys.pop_front();
}

// The worker would fill the room from its queue, so that goes too.
void Dispatcher::vacate(const Worker& worker, const Room& room) {
  if (room.victims.empty()) return;
  for (const auto& [id, directive] : room.victims) book_.direct(id, directive);
  for (const AttemptId id : std::set(book_.attempts_of(worker.id))) {
    if (book_.attempt(id).phase == Phase::queued) book_.direct(id, Directive::recall);
  }
}

// A queued pack gets the same share as a running one, so it is sure to fit when that one ends.
void Dispatcher::queue_ahead(const Worker& worker, const std::vector<Pick>& picks) {
  if (worker.standing.has_doubts()) return;
  std::vector<Attempt> running;
  std::map<JobId, std::int64_t> room;
  for (const AttemptId id : book_.attempts_of(worker.id)) {
    const Attempt& attempt = book_.attempt(id);
    if (attempt.is_running()) running.push_back(attempt);
    if (attempt.phase == Phase::queued) --room[attempt.pack.job];
    if (attempt.is_frozen() && !book_.job_of(attempt).paused &&
        book_.job_of(attempt).terms().priority >= picks.front().job->terms().priority)
      return;
  }
  for (const Attempt& model : running) {
    const Job& job = book_.job_of(model);
    const bool may_be_picked = std::ranges::count(picks, &job, &Pick::job) > 0 ||
                               (picks.size() >= first_picks && book_.offers(false).contains(job.id()) &&
                                selection_.serves(worker, job));
    const bool is_limited = job.terms().max_running || book_.account_of(job).has_caps();
    if (!may_be_picked || is_limited || !deserves_queue(job, model.resources, *picks.front().job)) continue;
    const bool on_gpu = model.resources.gpus > 0;
    auto index = pack_for(worker, job, model.resources);
    if (!index) continue;
    std::int64_t& wanted = room[job.id()] +=
        is_dealt_to(worker, on_gpu, job, *index)
            ? 1
            : queue_depth(job, expected_time(job, worker, model.resources), cpus_due_to(book_, roster_, job));
    for (; wanted > 0 && index && !selection_.belongs_elsewhere(worker, on_gpu, job, *index); --wanted) {
      book_.lease(job.id(), *index, worker.id, model.resources, Phase::queued);
      index = selection_.next_pack(worker, job, on_gpu);
    }
  }
}

// Whether `job` would win a share back that it gave up, against `first`.
bool Dispatcher::deserves_queue(const Job& job, const Resources& share, const Job& first) const {
  const Terms& own = job.terms();
  const Terms& other = first.terms();
  if (own.id == other.id || own.priority != other.priority) return own.priority >= other.priority;
  if (own.owner == other.owner) return job.usage.cpus - share.cpus < first.usage.cpus;
  return book_.account_of(job).level(0.5 - load_of(share)) < book_.account_of(first).turn().level;
}

// True if a pack is on its way back for this worker.
bool Dispatcher::recall_for(const Worker& idle, Resources free) {
  std::vector<AttemptId> wanted;
  for (const auto& [job_id, attempts] : book_.queued()) {
    const Job& job = book_.job(job_id);
    if (book_.offers(false).contains(job_id) || !selection_.serves(idle, job) || idle.standing.has_doubts())
      continue;
    for (const AttemptId id : attempts) {
      const auto share = place(job.terms(), idle.offer, free);
      if (!share) break;
      const Attempt& attempt = book_.attempt(id);
      if (attempt.directive == Directive::recall || !selection_.may_take(idle, job, book_.pack_of(attempt)))
        continue;
      const std::int64_t index = attempt.pack.index;
      if (selection_.belongs_elsewhere(idle, share->gpus > 0, job, index) &&
          (!selection_.has_waited(idle, job, index) ||
           would_hold_up(book_, roster_, job, index, idle, *share)))
        continue;
      wanted.push_back(id);
      free.take(*share);
    }
  }
  for (const AttemptId id : wanted) book_.direct(id, Directive::recall);
  return !wanted.empty();
}

// Each call looks at a bounded number of attempts, and the next goes on from there.
void Dispatcher::relieve_stragglers(Worker& idle) {
  const Book::Underway& underway = book_.underway();
  for (std::size_t left = std::min(underway.size(), stragglers_examined); left > 0 && !underway.empty();
       --left) {
    const auto next = underway.upper_bound(straggler_cursor_);
    straggler_cursor_ = next == underway.end() ? *underway.begin() : *next;
    relieve(idle, book_.attempt(straggler_cursor_.second));
  }
  std::size_t left = stragglers_examined;
  for (auto id = book_.uploading().begin(); id != book_.uploading().end() && left > 0; ++id, --left)
    relieve(idle, book_.attempt(*id));
}

void Dispatcher::relieve(Worker& idle, const Attempt& attempt) {
  const Job& job = book_.job_of(attempt);
  const Pack& pack = book_.pack_of(attempt);
  const int spares = book_.spare_copies(pack);
  if (job.paused || spares < 0 || spares >= most_spare_copies || !selection_.serves(idle, job)) return;
  if (!selection_.may_take(idle, job, pack) || std::ranges::count(pack.record.failed_on, idle.id) > 0) return;
  const bool writes_to_share = std::ranges::any_of(job.terms().needs.shares, &Share::writable);
  const bool may_copy = job.terms().duplicates && !writes_to_share && book_.packs_allowed(job) > 0 &&
                        !idle.offer.profile.writable_share &&
                        !roster_.at(attempt.worker).offer.profile.writable_share;
  const auto share = fit_of(book_, job, idle)(free_resources(book_, idle));
  if (!share) return;
  const auto stragglers = std::ranges::count_if(pack.attempts, [&](AttemptId id) {
    const bool may_be_late = book_.attempt(id).phase == Phase::running || book_.uploading().contains(id);
    return may_be_late && is_straggling(book_, roster_, book_.attempt(id), idle, *share);
  });
  if (stragglers <= spares) return;
  if (may_copy) {
    lease(idle, {&job, attempt.pack.index}, {*share});
  } else if (attempt.is_frozen() && book_.time_in_state(attempt.id) > longest_freeze) {
    book_.direct(attempt.id, Directive::evict);
  }
}

}  // namespace traygrid::scheduler
