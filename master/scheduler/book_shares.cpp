#include <algorithm>
#include <climits>

#include "master/scheduler/book.hpp"

namespace traygrid::scheduler {

std::int64_t Book::packs_allowed(const Job& job) const {
  return std::clamp(job.terms().max_running.value_or(INT_MAX) - job.live_attempts, 0,
                    account_of(job).packs_within_caps(job.terms().needs));
}

void Book::set_allotment(const std::string& user, const Allotment& allotment) {
  shares_.open(user, now_).allotment = allotment;
  changes_.work_appeared = true;
}

void Book::review_shares(int pool_cores) {
  std::set<std::string> owners_of_frozen;
  for (const AttemptId id : frozen_) {
    if (const Job& job = job_of(attempt(id)); !job.paused) owners_of_frozen.insert(job.terms().owner);
  }
  shares_.review(now_, pool_cores, [&](const std::string& user) {
    return offers_.has_jobs_of(user) || owners_of_frozen.contains(user);
  });
  for (const auto& [user, account] : shares_.accounts()) offers_.set_turn(user, account.turn());
}

void Book::note_served(const Job& job) {
  Account& account = shares_.open(job.terms().owner, now_);
  if (load_of(account.held) > account.reviewed_load) account.waiting_since = now_;
}

void Book::note_preemption(const Job& job, const std::vector<AttemptId>& costly_victims) {
  shares_.open(job.terms().owner, now_).preempted_at = now_;
  for (const AttemptId id : costly_victims) ++open_pack(attempt(id).pack).costly_preemptions;
}

void Book::count_held(Job& job, const Resources& resources, int sign) {
  Account& account = shares_.open(job.terms().owner, now_);
  job.usage.cpus += sign * resources.cpus;
  account.held.cpus += sign * resources.cpus;
  account.held.gpus += sign * resources.gpus;
  offers_.set_turn(job.terms().owner, account.turn());
}

}  // namespace traygrid::scheduler
