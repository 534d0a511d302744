#include "master/scheduler/explain.hpp"

#include <fmt/format.h>

#include "common/text/quantities.hpp"
#include "master/scheduler/placement.hpp"

namespace traygrid::scheduler {
namespace {

struct Survey {
  int fitting = 0;
  std::set<std::string> unmet;
  std::set<JobId> rivals;  // The jobs that fitting workers are busy with.
};

Survey survey_workers(const Scheduler& scheduler, const Job& job) {
  Survey survey;
  for (const auto& [id, worker] : scheduler.roster().all()) {
    if (!worker.online || worker.offer.planner) continue;
    if (const auto need = unmet_need(job.terms(), worker.offer)) {
      survey.unmet.insert(*need);
      continue;
    }
    ++survey.fitting;
    for (const AttemptId attempt : scheduler.book().attempts_of(id))
      survey.rivals.insert(scheduler.book().attempt(attempt).pack.job);
  }
  return survey;
}

std::string name_rivals(std::set<JobId> rivals, JobId own) {
  const bool with_own = rivals.erase(own) > 0;
  if (rivals.empty()) return "this job's other packs";
  return fmt::format("{}job{} {}", with_own ? "this job and " : "", rivals.size() > 1 ? "s" : "",
                     fmt::join(rivals, ", "));
}

}  // namespace

Explanation explain(const Scheduler& scheduler, const Job& job) {
  if (scheduler.roster().machines() == 0) {
    return {false, "no worker is connected; start one with 'traygrid-worker --join INVITE'"};
  }
  const Survey survey = survey_workers(scheduler, job);
  if (survey.fitting == 0) {
    return {false, fmt::format("no connected worker has {}", fmt::join(survey.unmet, ", or else "))};
  }
  if (job.is_planning()) return {true, fmt::format("round {} is being planned", job.round())};
  if (job.record().packs.waiting == 0) return {true, "nothing waits: all unfinished packs are running"};
  if (survey.rivals.empty()) return {true, "its packs go out when a worker next calls"};
  return {true, fmt::format("the {} that can run it {} busy with {}", counted(survey.fitting, "worker"),
                            survey.fitting == 1 ? "is" : "are", name_rivals(survey.rivals, job.terms().id))};
}

}  // namespace traygrid::scheduler
