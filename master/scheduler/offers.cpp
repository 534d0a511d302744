#include "master/scheduler/offers.hpp"

#include "common/protocol/json.hpp"

namespace traygrid::scheduler {

bool Offers::add(const Terms& job) {
  if (contains(job.id)) return false;
  std::string line = fmt::format("{}\n{}\n{}\n{}", job.owner, job.app, job.app_version, to_json(job.needs));
  by_job_[job.id] = places_.insert({-job.priority, std::move(line), job.id}).first;
  return true;
}

void Offers::remove(JobId job) {
  if (contains(job)) places_.erase(by_job_.extract(job).mapped());
}

}  // namespace traygrid::scheduler
