#include "master/fleet/waiting_work.hpp"

#include <algorithm>

#include "master/scheduler/placement.hpp"

namespace traygrid::fleet {
namespace {

using namespace scheduler;

constexpr int most_jobs_of_a_user = 128;
constexpr std::size_t most_jobs = 1024;

// Packs that are queued behind a running one count too, as they are recalled for a worker that idles.
std::map<JobId, std::int64_t> unstarted_packs(const Book& book) {
  std::map<JobId, std::int64_t> packs;
  std::map<std::string, int> jobs_by_user;
  book.offers(false).look_through(UINT64_MAX, [&](JobId id) {
    const Job& job = book.job(id);
    packs[id] = std::min(job.offered(), book.packs_allowed(job));
    return packs.size() < most_jobs && ++jobs_by_user[job.terms().owner] < most_jobs_of_a_user;
  });
  for (const auto& [id, attempts] : book.queued()) {
    if (!book.job(id).paused) packs[id] += std::ssize(attempts);
  }
  return packs;
}

}  // namespace

void WaitingWork::look(const Scheduler& scheduler, Time patience) {
  const Book& book = scheduler.book();
  const Selection selection(book, scheduler.roster());
  std::vector<const Worker*> idlers;
  for (const WorkerId id : scheduler.roster().hungry()) {
    const Worker& worker = scheduler.roster().at(id);
    if (!worker.offer.planner && book.attempts_of(id).empty()) idlers.push_back(&worker);
  }

  packs_ = unstarted_packs(book);
  std::erase_if(waiting_since_, [&](const auto& entry) { return !packs_.contains(entry.first); });
  std::erase_if(packs_, [&](const auto& entry) {
    const Job& job = book.job(entry.first);
    const Time since = waiting_since_.try_emplace(job.id(), book.now()).first->second;
    const auto serves = [&](const Worker* idler) { return selection.serves(*idler, job); };
    // A replica may wait beside an idle worker, which has had its vote.
    return book.now() - since < patience || (job.replicas() == 1 && std::ranges::any_of(idlers, serves));
  });
}

bool WaitingWork::set_aside_for(const Scheduler& scheduler, const Worker& worker) {
  const Book& book = scheduler.book();
  const Job* reservation = Selection(book, scheduler.roster()).reservation_of(worker);
  const Resources all = resources_of(worker.offer.profile.hardware);
  Resources free = all;
  for (auto& [id, packs] : packs_) {
    const Job& job = book.job(id);
    if (reservation != nullptr && reservation != &job) continue;
    for (; packs > 0; --packs) {
      const auto share = place(job.terms(), worker.offer, free);
      if (!share) break;
      free.take(*share);
    }
  }
  return free != all;
}

}  // namespace traygrid::fleet
