// The commands that change a job once it is submitted.

#include <set>

#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "common/program.hpp"

namespace traygrid::cli {
namespace {

JobStatus order(const Invocation& typed, std::string_view route, std::string_view body = "") {
  return from_json<JobStatus>(
      connect(typed).call({.method = "POST", .target = job_route(typed.job, route), .body = body}));
}

int report(const Invocation& typed, const JobStatus& job, std::string_view news) {
  say("Job {} {}", job.id, news);
  if (typed.json) print_json(job);
  return exit_status::done;
}

int report_unless_ended(const Invocation& typed, const JobStatus& job, std::string_view news) {
  return report(typed, job, has_ended(job.state) ? "has already ended" : news);
}

}  // namespace

int command::pause(const Invocation& typed) {
  return report_unless_ended(typed, order(typed, "/pause"), "is paused");
}

int command::resume(const Invocation& typed) {
  return report_unless_ended(typed, order(typed, "/resume"), "goes on");
}

int command::priority(const Invocation& typed) {
  const JobStatus job = order(typed, "/priority", to_json(PriorityRequest{typed.priority}));
  return report_unless_ended(typed, job, fmt::format("has priority {}", job.priority));
}

int command::retry(const Invocation& typed) {
  const auto before = connect(typed).get<JobStatus>(job_route(typed.job));
  const bool any_failed = before.packs.failed > 0 || before.state == JobState::failed;
  return report(typed, order(typed, "/retry"), any_failed ? "tries again" : "has no failed packs");
}

int command::cancel(const Invocation& typed) {
  Session session = connect(typed);
  std::vector<JobStatus> jobs = jobs_to_act_on(session, typed.selection);
  for (JobStatus& job : jobs) {
    job = from_json<JobStatus>(session.call({.method = "POST", .target = job_route(job.id, "/cancel")}));
    say("Job {} {}", job.id, job.state == JobState::cancelled ? "is cancelled" : "has already ended");
  }
  if (typed.json) print_json(jobs, typed.selection);
  return exit_status::done;
}

int command::remove(const Invocation& typed) {
  Session session = connect(typed);
  std::vector<JobStatus> jobs = jobs_to_act_on(session, typed.selection);
  std::set<JobId> gone;  // They went with their parents.
  for (JobStatus& job : jobs) {
    if (!gone.contains(job.id))
      job = from_json<JobStatus>(session.call({.method = "DELETE", .target = job_route(job.id)}));
    gone.insert(job.children.begin(), job.children.end());
    say("Job {} is deleted, with its results", job.id);
  }
  if (typed.json) print_json(jobs, typed.selection);
  return exit_status::done;
}

}  // namespace traygrid::cli
