// The commands that change a job once it is submitted.

#include <set>

#include "cli/commands.hpp"
#include "common/protocol/admin.hpp"

namespace traygrid::cli {
namespace {

JobStatus order(const Invocation& typed, std::string_view route) {
  return connect(typed).post<JobStatus>(job_route(typed.job, route));
}

void report(const Invocation& typed, const JobStatus& job, std::string_view news) {
  say("Job {} {}", job.id, news);
  if (typed.json) print_json(job);
}

void report_unless_ended(const Invocation& typed, const JobStatus& job, std::string_view news) {
  report(typed, job, has_ended(job.state) ? "has already ended" : news);
}

void pause_job(const Invocation& typed) { report_unless_ended(typed, order(typed, "/pause"), "is paused"); }

void resume_job(const Invocation& typed) { report_unless_ended(typed, order(typed, "/resume"), "goes on"); }

void set_priority(const Invocation& typed, int priority) {
  const auto job =
      connect(typed).post<JobStatus>(job_route(typed.job, "/priority"), PriorityRequest{priority});
  report_unless_ended(typed, job, fmt::format("has priority {}", job.priority));
}

void retry_job(const Invocation& typed) {
  const auto before = connect(typed).get<JobStatus>(job_route(typed.job));
  const bool any_failed = before.packs.failed > 0 || before.state == JobState::failed;
  report(typed, order(typed, "/retry"), any_failed ? "tries again" : "has no failed packs");
}

void cancel_jobs(const Invocation& typed) {
  Session session = connect(typed);
  std::vector<JobStatus> jobs = jobs_to_act_on(session, typed.selection);
  for (JobStatus& job : jobs) {
    job = session.post<JobStatus>(job_route(job.id, "/cancel"));
    say("Job {} {}", job.id, job.state == JobState::cancelled ? "is cancelled" : "has already ended");
  }
  if (typed.json) print_json(jobs, typed.selection);
}

void delete_jobs(const Invocation& typed) {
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
}

}  // namespace

void add_steering_commands(const Subcommand& traygrid) {
  traygrid
      .add_for_job("pause", "Free a job's slots until it is resumed; finished packs are kept",
                   {"traygrid pause 7"})
      .runs(pause_job);
  traygrid.add_for_job("resume", "Let a paused job go on", {"traygrid resume 7"}).runs(resume_job);
  const Subcommand priority = traygrid.add_for_job("priority", "Change a job's priority",
                                                   {"traygrid priority 7 10", "traygrid priority 7 -1"});
  priority.option("priority", &priority.runs(set_priority), "N", "Higher goes first; only admins go above 0",
                  {.required = true});
  traygrid.add_for_job("retry", "Run a job's failed packs again", {"traygrid retry 7"}).runs(retry_job);
  traygrid
      .add_for_jobs("cancel", "Stop jobs; their finished packs can still be fetched",
                    {"traygrid cancel 7 8", "traygrid cancel --state waiting"})
      .runs(cancel_jobs);
  traygrid
      .add_for_jobs("delete", "Stop jobs and remove them, with their results, for good",
                    {"traygrid delete 7", "traygrid delete --state failed,cancelled --name 'test*'"})
      .runs(delete_jobs);
}

}  // namespace traygrid::cli
