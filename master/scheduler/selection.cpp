#include "master/scheduler/selection.hpp"

#include <algorithm>
#include <tuple>

#include "master/scheduler/machines.hpp"
#include "master/scheduler/pace.hpp"
#include "master/scheduler/placement.hpp"
#include "master/scheduler/wall_time.hpp"

namespace traygrid::scheduler {
namespace {

// A worker that has had to pass over this many of a job's packs opens no more until others have caught up.
constexpr int most_packs_passed_over = 256;
constexpr int least_replicas_to_outvote = 3;
constexpr int evictions_to_shun_desktops = 2;

bool has_voted(const PackRecord& pack, const Worker& worker) {
  return std::ranges::any_of(
      pack.votes, [&](const Vote& vote) { return vote.speaks_for(worker.id, worker.offer.profile.machine); });
}

bool has_failed(const PackRecord& pack, WorkerId worker) {
  return std::ranges::count(pack.failed_on, worker) > 0;
}

}  // namespace

bool is_dealt_to(const Worker& worker, bool on_gpu, const Job& job, std::int64_t index) {
  const Dealing* dealing = job.shards.dealing_of(index);
  return dealing != nullptr && dealing->worker == worker.id.value && (on_gpu || !dealing->on_gpu);
}

const Job* Selection::reservation_of(const Worker& worker) const {
  const Job* job = worker.reserved_for ? book_.find_job(*worker.reserved_for) : nullptr;
  const bool has_child = job != nullptr && job->terms().awaited_child;
  const Job* child = has_child ? book_.find_job(*job->terms().awaited_child) : nullptr;
  return child != nullptr ? child : job;
}

bool Selection::serves(const Worker& worker, const Job& job) const {
  return suits(worker, job) && !is_kept_from(worker, job);
}

// A distrusted worker still makes up the number of a job's replicas, where the others can outvote it.
bool Selection::is_kept_from(const Worker& worker, const Job& job) const {
  if (worker.standing.is_resting(job.id(), book_.now()) || lacking_time(book_, worker, job)) return true;
  if (!worker.standing.is_distrusted(book_.now())) return false;
  if (job.replicas() < least_replicas_to_outvote) return true;
  Machines trusted(job.replicas());
  for (const auto& [id, other] : roster_.all()) {
    if (!other.offer.planner && !other.standing.is_distrusted(book_.now()) && suits(other, job))
      trusted.add(other);
  }
  return trusted.suffice();
}

bool Selection::suits(const Worker& worker, const Job& job) const {
  const Job* reservation = reservation_of(worker);
  return worker.online && !worker.withheld && worker.mode == Mode::enabled &&
         !worker.standing.is_benched(book_.now()) && (reservation == nullptr || reservation == &job) &&
         !unmet_need(job.terms(), worker.offer);
}

bool Selection::has_untried_worker(const Job& job, const PackRecord& pack,
                                   std::optional<WorkerId> except) const {
  return std::ranges::any_of(roster_.all(), [&](const auto& entry) {
    const auto& [id, worker] = entry;
    return id != except && !worker.offer.planner && !has_failed(pack, id) && !has_voted(pack, worker) &&
           !worker.standing.lacks_room(job.id()) && serves(worker, job);
  });
}

bool Selection::may_take(const Worker& worker, const Job& job, const Pack& pack) const {
  if (worker.offer.planner) return true;
  if (job.awaits_input(pack.record.id.index)) return false;
  const bool holds = std::ranges::any_of(pack.attempts, [&](AttemptId id) {
    const Attempt& attempt = book_.attempt(id);
    if (!is_live(attempt.phase)) return false;
    if (attempt.worker == worker.id) return true;
    return job.replicas() > 1 &&
           is_same_machine(roster_.at(attempt.worker).offer.profile.machine, worker.offer.profile.machine);
  });
  if (holds || has_voted(pack.record, worker) || lacking_time(book_, worker, job, &pack)) return false;
  if (pack.evictions >= evictions_to_shun_desktops && !worker.offer.profile.always_on &&
      has_always_on_worker(job, pack))
    return false;
  return !has_failed(pack.record, worker.id) || !has_untried_worker(job, pack.record);
}

bool Selection::has_always_on_worker(const Job& job, const Pack& pack) const {
  return std::ranges::any_of(roster_.all(), [&](const auto& entry) {
    const Worker& worker = entry.second;
    return !worker.offer.planner && worker.offer.profile.always_on && serves(worker, job) &&
           !worker.standing.lacks_room(job.id()) && may_take(worker, job, pack);
  });
}

std::optional<std::int64_t> Selection::next_pack(const Worker& worker, const Job& job, bool on_gpu) const {
  if (worker.offer.planner && !job.disputed().empty()) return *job.disputed().begin();
  if (!worker.offer.planner && book_.packs_allowed(job) == 0) return std::nullopt;
  if (job.shards.in_this_round()) return next_by_shard(worker, job, on_gpu);
  if (book_.now() < job.shards.turn_after(job.live_attempts, roster_.master_link().rate(book_.now())))
    return std::nullopt;
  int passed_over = 0;
  std::optional<std::int64_t> last_resort;
  AttemptId oldest_try{INT64_MAX};
  for (const std::int64_t index : job.offered_again()) {
    if (const Pack& pack = job.open_packs().at(index); may_take(worker, job, pack)) {
      const auto tried = pack.no_room_on.find(worker.id);
      if (tried == pack.no_room_on.end()) return index;
      if (tried->second < oldest_try) std::tie(oldest_try, last_resort) = std::pair(tried->second, index);
    }
    if (++passed_over == most_packs_passed_over) return last_resort;
  }
  if (worker.standing.is_suspect(job.id(), book_.now()) && has_sounder_worker(job)) return last_resort;
  return job.next_fresh() ? job.next_fresh() : last_resort;
}

bool Selection::has_waited(const Worker& worker, const Job& job, std::int64_t index) const {
  const Seconds wait = job.shards.helps_from(worker.id) - book_.now() +
                       2 * fetching_time(roster_, job, index, worker, book_.now());
  const auto homes = job.shards.homes_of(index);
  return wait <= Seconds(0) || (homes.size() == 1 && time_until_free(book_, roster_, job, homes[0]) > wait);
}

bool Selection::belongs_elsewhere(const Worker& worker, bool on_gpu, const Job& job,
                                  std::int64_t index) const {
  if (is_dealt_to(worker, true, job, index)) return !is_dealt_to(worker, on_gpu, job, index);
  const auto homes = job.shards.homes_of(index);
  return std::ssize(homes) >= job.replicas() && std::ranges::all_of(homes, [&](WorkerId id) {
           return id != worker.id && roster_.all().contains(id) && serves(roster_.at(id), job) &&
                  !has_failed(job.open_packs().at(index).record, id);
         });
}

// Another's packs are taken from the far end, which their home would reach last.
std::optional<std::int64_t> Selection::next_by_shard(const Worker& worker, const Job& job,
                                                     bool on_gpu) const {
  const bool gets_fresh = !worker.standing.is_suspect(job.id(), book_.now()) || !has_sounder_worker(job);
  std::optional<std::int64_t> best;
  std::tuple<AttemptId, bool, bool, std::int64_t> best_rank;
  for (const std::int64_t index : job.offered_again()) {
    const Pack& pack = job.open_packs().at(index);
    if (!may_take(worker, job, pack) || (!gets_fresh && pack.record.attempts == 0)) continue;
    const bool foreign = belongs_elsewhere(worker, on_gpu, job, index);
    const bool own = !foreign && std::ranges::count(job.shards.homes_of(index), worker.id) > 0;
    const auto tried = pack.no_room_on.find(worker.id);
    const AttemptId last_try = tried == pack.no_room_on.end() ? AttemptId{} : tried->second;
    if (own && last_try == AttemptId{}) return index;
    if (foreign && !has_waited(worker, job, index)) continue;
    const std::tuple rank(last_try, foreign, !own, foreign ? -index : index);
    if (!best || rank < best_rank) std::tie(best, best_rank) = std::pair(index, rank);
  }
  return best;
}

std::vector<Pick> Selection::picks(const Worker& worker, std::size_t enough) const {
  std::vector<Pick> picks;
  const auto consider = [&](const Job& job) {
    const auto index = is_kept_from(worker, job) ? std::nullopt : next_pack(worker, job);
    if (index) picks.push_back({&job, *index});
    return index.has_value();
  };
  const Offers& offers = book_.offers(worker.offer.planner);
  if (const Job* reservation = reservation_of(worker)) {
    if (offers.contains(reservation->id()) && suits(worker, *reservation)) consider(*reservation);
    return picks;
  }
  offers.look_through(
      worker.offer.planner ? UINT64_MAX : worker.offer.profile.hardware.memory_bytes,
      [&](JobId id) {
        const Job& job = book_.job(id);
        const bool is_capped = !worker.offer.planner && book_.is_capped(job);
        return !is_capped && suits(worker, job) && !consider(job);
      },
      [&] { return !worker.offer.planner && picks.size() >= enough; });
  std::ranges::sort(picks, {}, [&](const Pick& pick) {
    const Terms& terms = pick.job->terms();
    return std::tuple(-terms.priority, book_.account_of(*pick.job).turn(), pick.job->usage, terms.id);
  });
  return picks;
}

bool Selection::has_sounder_worker(const Job& job) const {
  return std::ranges::any_of(roster_.all(), [&](const auto& entry) {
    const Worker& worker = entry.second;
    return !worker.offer.planner && !worker.standing.is_suspect(job.id(), book_.now()) && serves(worker, job);
  });
}

}  // namespace traygrid::scheduler
