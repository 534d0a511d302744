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
  shares_.review(now_, pool_cores, [this](const std::string& user) { return offers_.has_jobs_of(user); });
  for (const auto& [user, account] : shares_.accounts()) offers_.set_turn(user, account.turn());
}

void Book::count_held(Job& job, const Resources& resources, int sign) {
  Account& account = shares_.open(job.terms().owner, now_);
  job.usage.cpus += sign * resources.cpus;
  account.held.cpus += sign * resources.cpus;
  account.held.gpus += sign * resources.gpus;
  offers_.set_turn(job.terms().owner, account.turn());
}

}  // namespace traygrid::scheduler
