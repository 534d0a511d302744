// Makes fair shares and caps act on packs that already run. Each review does a bounded amount of work, and
// the next goes on with the users whom it did not reach.

#include <algorithm>

#include "master/scheduler/dispatch.hpp"
#include "master/scheduler/preemption.hpp"

namespace traygrid::scheduler {
namespace {

constexpr int claims_at_a_review = 32;
constexpr int jobs_tried_for_a_claim = 8;
constexpr int workers_examined = 256;
constexpr Time rest_after_vain_claim = std::chrono::seconds(12);  // A user who holds nothing takes no rest.

int cores_on_offer(const Roster& roster) {
  int cores = 0;
  for (const auto& [id, worker] : roster.all()) {
    if (worker.online && !worker.offer.planner && !worker.withheld && worker.mode == Mode::enabled)
      cores += worker.offer.profile.hardware.cpus;
  }
  return cores;
}

// Most of the time nobody is far enough below anybody, and this says so without a look at the workers.
class Richest {
 public:
  explicit Richest(const FairShares& shares) {
    for (const auto& [user, account] : shares.accounts()) {
      if (load_of(account.held) == 0) continue;
      consider(by_level_, account, [](const Account& each) { return each.level(); });
      consider(by_load_, account, [](const Account& each) { return load_of(each.held) / each.weight; });
      consider(by_use_, account, [](const Account& each) { return each.recent_use / each.weight; });
    }
  }

  bool could_give_to(const Account& claimant) const {
    return std::ranges::any_of(std::array{by_level_, by_load_, by_use_}, [&](const Account* holder) {
      return holder != nullptr && may_displace(claimant, *holder, {1, 0});
    });
  }

 private:
  static void consider(const Account*& best, const Account& account, double (*measure)(const Account&)) {
    if (best == nullptr || measure(account) > measure(*best)) best = &account;
  }

  const Account* by_level_ = nullptr;
  const Account* by_load_ = nullptr;
  const Account* by_use_ = nullptr;
};

}  // namespace

void Dispatcher::keep_shares() {
  book_.review_shares(cores_on_offer(roster_));
  keep_caps();

  const Richest richest(book_.shares());
  std::map<std::string, std::vector<AttemptId>> claimants;  // Each has its frozen attempts.
  for (const auto& [user, account] : book_.shares().accounts()) {
    if (book_.offers(false).has_jobs_of(user) && richest.could_give_to(account)) claimants[user];
  }
  for (const AttemptId id : book_.frozen()) {
    const Job& job = book_.job_of(book_.attempt(id));
    if (!job.paused && richest.could_give_to(book_.account_of(job)))
      claimants[job.terms().owner].push_back(id);
  }
  std::erase_if(resting_claimants_, [&](const auto& entry) { return entry.second <= book_.now(); });
  for (const auto& [user, until] : resting_claimants_) claimants.erase(user);

  for (int left = claims_at_a_review; left > 0 && !claimants.empty(); --left) {
    auto next = claimants.upper_bound(last_claimant_);
    if (next == claimants.end()) next = claimants.begin();
    last_claimant_ = next->first;
    if (claim_to_thaw(next->second) || claim_to_lease(last_claimant_)) continue;
    if (load_of(book_.shares().of(last_claimant_).held) > 0)
      resting_claimants_[last_claimant_] = book_.now() + rest_after_vain_claim;
    claimants.erase(next);
  }
}

void Dispatcher::take_slots_back(const Job& job) {
  if (!has_just_preempted(book_, book_.account_of(job))) return;
  for (int left = claims_at_a_review; left > 0 && book_.offers(false).contains(job.id()) && claim_for(job);)
    --left;
}

// A queued pack begins without asking the master, so a user with caps has none.
void Dispatcher::keep_caps() {
  std::vector<AttemptId> queued;
  for (const auto& [job, attempts] : book_.queued()) {
    if (book_.account_of(book_.job(job)).has_caps())
      queued.insert(queued.end(), attempts.begin(), attempts.end());
  }
  for (const AttemptId id : queued) book_.direct(id, Directive::recall);
  while (const Attempt* excess = first_over_cap(book_))
    book_.direct(excess->id, way_to_displace(book_, *excess));
}

// Those that it has tried in vain leave the list.
bool Dispatcher::claim_to_thaw(std::vector<AttemptId>& frozen) {
  for (; !frozen.empty(); frozen.pop_back()) {
    const Attempt& attempt = book_.attempt(frozen.back());
    const Worker& worker = roster_.at(attempt.worker);
    if (!attempt.is_frozen() || !worker.polling || worker.stops_packs()) continue;
    const auto preemption = preempt_for(book_, worker, book_.job_of(attempt), fit_of(book_, attempt));
    if (!preemption) continue;
    book_.note_preemption(book_.job_of(attempt), preemption->costly_victims);
    vacate(worker, preemption->room);
    book_.direct(attempt.id, Directive::proceed);
    return true;
  }
  return false;
}

bool Dispatcher::claim_to_lease(const std::string& user) {
  std::vector<const Job*> jobs;
  book_.offers(false).look_through_jobs_of(user, [&](JobId id) {
    const Job& job = book_.job(id);
    if (book_.is_capped(job)) return false;
    if (book_.packs_allowed(job) == 0) return true;
    jobs.push_back(&job);
    return false;
  });
  std::ranges::sort(jobs, {}, [](const Job* job) { return std::pair(-job->terms().priority, job->usage); });
  jobs.resize(std::min<std::size_t>(jobs.size(), jobs_tried_for_a_claim));
  return std::ranges::any_of(jobs, [&](const Job* job) { return claim_for(*job); });
}

bool Dispatcher::claim_for(const Job& job) {
  std::optional<Preemption> best;
  Worker* chosen = nullptr;
  std::int64_t chosen_index = 0;
  const auto& workers = roster_.all();
  auto next = workers.upper_bound(last_examined_);
  int left = workers_examined;
  for (std::size_t seen = 0; seen < workers.size() && left > 0; ++seen, ++next) {
    if (next == workers.end()) next = workers.begin();
    Worker& worker = roster_.at(last_examined_ = next->first);
    if (!worker.polling || worker.offer.planner || !selection_.serves(worker, job)) continue;
    --left;
    auto preemption = preempt_for(book_, worker, job, fit_of(book_, job, worker));
    if (!preemption || (best && !preemption->is_better_than(*best))) continue;
    if (const auto index = pack_for(worker, job, preemption->room.share))
      std::tie(best, chosen, chosen_index) = std::tuple(std::move(preemption), &worker, *index);
  }
  if (!best) return false;
  book_.note_preemption(job, best->costly_victims);
  lease(*chosen, {&job, chosen_index}, best->room);
  return true;
}

}  // namespace traygrid::scheduler
