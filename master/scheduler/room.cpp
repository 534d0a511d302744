#include "master/scheduler/room.hpp"

#include <algorithm>

#include "master/scheduler/placement.hpp"

namespace traygrid::scheduler {
namespace {

Resources held_by(const Attempt& attempt) {
  if (attempt.is_frozen()) return {.memory_bytes = attempt.resources.memory_bytes};
  return attempt.is_running() ? attempt.resources : Resources{};
}

// What would be free after `changes`.
Resources free_after(const Book& book, const Worker& worker,
                     const std::vector<std::pair<AttemptId, Directive>>& changes) {
  Resources free = resources_of(worker.offer.profile.hardware);
  for (const AttemptId id : book.attempts_of(worker.id)) {
    Attempt attempt = book.attempt(id);
    const auto change = std::ranges::find(changes, id, &std::pair<AttemptId, Directive>::first);
    if (change != changes.end()) attempt.directive = change->second;
    free.take(held_by(attempt));
  }
  return free;
}

bool is_spare_copy(const Book& book, const Attempt& attempt) {
  const Pack& pack = book.pack_of(attempt);
  const auto stays = [&](AttemptId id) { return book.attempt(id).is_running(); };
  return pack.attempts.back() == attempt.id && book.spare_copies(pack) > 0 &&
         std::ranges::all_of(pack.attempts, stays);
}

// Those with least to lose first: the lowest priority, and then the youngest.
std::vector<const Attempt*> possible_victims(const Book& book, const Worker& worker, const Job& job) {
  std::vector<const Attempt*> victims;
  for (const AttemptId id : book.attempts_of(worker.id)) {
    const Attempt& attempt = book.attempt(id);
    if (held_by(attempt) == Resources{} || attempt.pack.job == job.id()) continue;
    const Job& holder = book.job_of(attempt);
    const int priority = holder.terms().priority;
    if (holder.paused || priority < job.terms().priority ||
        (priority == job.terms().priority && is_spare_copy(book, attempt))) {
      victims.push_back(&attempt);
    }
  }
  std::ranges::sort(victims, {}, [&](const Attempt* each) {
    return std::pair(book.job_of(*each).terms().priority, -each->id.value);
  });
  return victims;
}

// Starts from evicting all the victims, and spares, or merely freezes, as many as it can, from the last on.
Room softened(const Book& book, const Worker& worker, Room room) {
  for (auto victim = room.victims.rbegin(); victim != room.victims.rend(); ++victim) {
    const Attempt& attempt = book.attempt(victim->first);
    for (const Directive gentler : {attempt.directive, way_to_displace(book, attempt), Directive::evict}) {
      victim->second = gentler;
      if (free_after(book, worker, room.victims).covers(room.share)) break;
    }
  }
  return room;
}

}  // namespace

Fit fit_of(const Book& book, const Job& job, const Worker& worker) {
  return [&book, &job, &worker](const Resources& free) {
    if (worker.offer.planner) return place(job.terms(), worker.offer, free);
    // Cards that a cap withheld would be taken for suitable ones that are busy.
    Resources allowed = book.account_of(job).within_caps(free);
    if (allowed.gpus >= std::max(job.terms().needs.gpus, 1)) allowed.gpus = free.gpus;
    return place(job.terms(), worker.offer, allowed);
  };
}

Fit fit_of(const Book& book, const Attempt& frozen) {
  return [&book, &frozen](const Resources& free) {
    const Resources cores{.cpus = frozen.resources.cpus};
    return book.account_of(book.job_of(frozen)).within_caps(free).covers(cores) ? std::optional(cores)
                                                                                : std::nullopt;
  };
}

Resources free_resources(const Book& book, const Worker& worker) { return free_after(book, worker, {}); }

Directive way_to_displace(const Book& book, const Attempt& attempt) {
  const bool freezes = book.job_of(attempt).terms().execution.can_freeze && attempt.resources.gpus == 0 &&
                       !is_spare_copy(book, attempt);
  return freezes ? Directive::freeze : Directive::evict;
}

std::optional<Room> find_room(const Book& book, const Worker& worker, const Job& job, const Fit& fit) {
  if (const auto share = fit(free_resources(book, worker))) return Room{*share};
  if (worker.offer.planner) return std::nullopt;
  Room room;
  for (const Attempt* victim : possible_victims(book, worker, job))
    room.victims.emplace_back(victim->id, Directive::evict);
  const auto share = room.victims.empty() ? std::nullopt : fit(free_after(book, worker, room.victims));
  if (!share) return std::nullopt;
  room.share = *share;
  return softened(book, worker, std::move(room));
}

std::optional<Room> make_room(const Book& book, const Worker& worker,
                              const std::vector<const Attempt*>& candidates, const Fit& fit) {
  Room room;
  for (const Attempt* candidate : candidates) {
    room.victims.emplace_back(candidate->id, Directive::evict);
    if (const auto share = fit(free_after(book, worker, room.victims))) {
      room.share = *share;
      return softened(book, worker, std::move(room));
    }
  }
  return std::nullopt;
}

}  // namespace traygrid::scheduler
