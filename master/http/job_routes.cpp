#include <algorithm>

#include "common/base/field.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/output_of.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/fleet/fleet.hpp"
#include "master/http/routes.hpp"
#include "master/scheduler/explain.hpp"
#include "master/scheduler/pilots.hpp"
#include "master/store/job_lists.hpp"
#include "master/store/job_views.hpp"
#include "master/store/notices.hpp"
#include "master/store/plugins.hpp"
#include "master/store/retention.hpp"
#include "master/store/submissions.hpp"

namespace traygrid::http {
namespace {

// Those of the workers that take commands, whether they are connected just now or not.
std::set<std::string> systems_of(const scheduler::Scheduler& scheduler) {
  std::set<std::string> systems;
  for (const auto& [id, worker] : scheduler.roster().all()) {
    if (!worker.offer.planner && worker.offer.profile.takes_commands)
      systems.insert(worker.offer.profile.hardware.os);
  }
  return systems;
}

// A program is made for one system, most likely its submitter's. Browsers and PowerShell say which that is.
// But a browser often runs on a laptop that is unlike the lab's machines. From here on, no system stands for
// any.
void settle_system(Grid& grid, const Request& request, Submission& job) {
  if (job.needs.os == "any") return job.needs.os.clear();
  if (!job.needs.os.empty() || !execution_of(job).starts_programs) return;
  const std::string agent = request.header("user-agent").value_or("");
  job.needs.os = agent.find("Windows") != std::string::npos ? "windows" : "linux";
  if (!agent.starts_with("Mozilla/")) return;
  const std::set<std::string> systems = grid.coordinator.inspect(systems_of);
  if (systems.size() == 1) job.needs.os = systems.contains("windows") ? "windows" : "linux";
}

// If it is a plug-in, the job carries it from here on.
AppDescription bind_app(Grid& grid, Submission& job) {
  if (job.app == command_app().name) return command_app();
  if (job.app == function_app().name) return function_app();
  if (const auto certificate = grid.readers.ask(store::find_plugin, job.app)) {
    const plugin::Manifest manifest = plugin::verify(*certificate);
    plugin::attach(job, *certificate, manifest);
    return manifest.app;
  }
  const auto apps = grid.readers.ask(store::load_apps);
  const auto app = std::ranges::find(apps, job.app, &AppDescription::name);
  if (app == apps.end())
    throw bad_input("this grid has no app '{}'; 'traygrid apps' lists those it has", job.app).in_field("app");
  return *app;
}

JobStatus job_of(store::Database& database, JobId id, const std::optional<std::string>& owner) {
  auto job = store::find_job(database, id);
  if (!job || owner.value_or(job->owner) != job->owner || store::is_deleted(database, id)) {
    throw not_found("there is no job {}; 'traygrid jobs' lists yours", id);
  }
  return std::move(*job);
}

Response job_response(Grid& grid, JobId id, int status = 200) {
  return json_response(with_time_left(grid, grid.readers.ask(job_of, id, std::nullopt)), status);
}

// A webhook's URL is its owner's secret, so an admin neither sees the targets nor reruns the job with them.
Submission submission_of(Grid& grid, const Request& request, const JobStatus& job, bool with_packs) {
  Submission submission = grid.readers.ask(store::load_submission, job.id, with_packs);
  if (job.owner == request.caller.name) submission.notify = grid.readers.ask(store::targets_of, job.id);
  return submission;
}

Response submit(Grid& grid, const Request& request, Submission asked) {
  store::NewJob job{.submission = std::move(asked),
                    .owner = request.caller.name,
                    .idempotency_key = request.header("idempotency-key")};
  Submission& submission = job.submission;
  check_submission(submission);
  check_field("notify", [&] { submission.notify = grid.notify_policy.admit(submission.notify); });
  settle_system(grid, request, submission);
  require_shared(submission, grid.shares);
  if (job.idempotency_key) check_label("the Idempotency-Key", *job.idempotency_key);
  require_priority_allowed(request, submission.priority);
  for (const JobId job : submission.after) check_field("after", [&] { visible_job(grid, request, job); });
  if (submission.inherits) check_field("inherits", [&] { visible_job(grid, request, *submission.inherits); });
  job.inline_bytes = inline_bytes_of(submission);
  if (grid.quota_bytes && !grid.readers.ask(store::find_repeated_job, job))
    require_within_quota(grid, request, job.inline_bytes);
  const AppDescription app = bind_app(grid, submission);
  job.app_version = app.version;
  if (submission.feed && submission.replicas > 1 &&
      execution_of(submission).planning == Planning::on_workers) {
    throw bad_input(
        "a job that workers plan cannot have both a feed and replicas: each would see other pieces")
        .in_field("replicas");
  }
  submission.params = complete_params(app, std::move(submission.params));
  if (submission.name.empty()) submission.name = app.name;
  gather_job_inputs(app, submission);
  check_field("job_inputs", [&] { check_job_inputs(submission); });
  for (const std::string& input : submission.job_inputs)
    check_field("job_inputs", [&] { visible_job(grid, request, OutputOf::parse(input)->job); });

  const JobId id = grid.coordinator.call(&CoordinatorCore::submit, job, owner_limit(request));
  Response response = job_response(grid, id, 201);
  response.headers["Location"] = fmt::format("/api/v1/jobs/{}", id);
  return response;
}

}  // namespace

JobStatus visible_job(Grid& grid, const Request& request) {
  return visible_job(grid, request, {request.integer("id", 0, INT64_MAX).value()});
}

JobStatus visible_job(Grid& grid, const Request& request, JobId id) {
  return with_time_left(grid, grid.readers.ask(job_of, id, owner_limit(request)));
}

JobStatus with_time_left(Grid& grid, JobStatus job) {
  if (!has_ended(job.state) && job.state != JobState::paused)
    job.time_left = grid.coordinator.activity().time_left(job.id);
  return job;
}

void require_priority_allowed(const Request& request, int priority) {
  if (priority > 0 && request.caller.role != Role::admin)
    throw forbidden("only admins may give a job a priority above 0").in_field("priority");
}

Response post_job(Grid& grid, const Request& request) {
  return submit(grid, request, from_json<Submission>(request.body, json::Unknown::refuse));
}

Response get_submission(Grid& grid, const Request& request) {
  const bool with_packs = request.parameter("packs") != "false";
  return json_response(submission_of(grid, request, visible_job(grid, request), with_packs));
}

Response get_notices(Grid& grid, const Request& request) {
  Page<NoticeStatus> notices{grid.readers.ask(store::list_notices, visible_job(grid, request).id)};
  for (NoticeStatus& notice : notices.items) notice.target = notify::without_secret(notice.target);
  return json_response(notices);
}

// The body is read over the old submission, so it need have only what is to differ.
Response post_rerun(Grid& grid, const Request& request) {
  const JobStatus old = visible_job(grid, request);
  if (old.app == function_app().name)
    throw bad_input(
        "job {} made calls of Python functions, and cannot be rerun: make the calls again from Python",
        old.id);
  if (old.feed) throw bad_input("job {} was fed its input, and cannot be rerun: feed a new job", old.id);
  Submission job = submission_of(grid, request, old, true);
  if (!request.body.empty()) {
    const auto changes = from_json<Submission>(request.body, json::Unknown::refuse);
    if (!changes.inputs.empty() || !changes.pack_inputs.empty() || !changes.software.empty())
      job.origin.clear();
    json::read(request.body, json::Unknown::refuse, json::slot_of(job));
  }
  if (request.parameter("failed") == "true") job.inherits = old.id;
  return submit(grid, request, std::move(job));
}

Response get_jobs(Grid& grid, const Request& request) {
  const auto user = request.parameter("user");
  if (user && owner_limit(request).value_or(*user) != *user) return json_response(Page<JobStatus>());
  store::JobQuery query{.owner = user ? user : owner_limit(request),
                        .state = request.choice<JobState>("state"),
                        .search = request.parameter("search").value_or(""),
                        .name = request.parameter("name"),
                        .order = request.choice<store::JobOrder>("order").value_or(store::JobOrder::newest),
                        .limit = request.page_limit()};
  if (const auto after = request.integer("after", 0, INT64_MAX)) query.after = JobId{*after};
  Page<JobStatus> page = grid.readers.ask(store::list_jobs, query);
  for (JobStatus& job : page.items) job = with_time_left(grid, std::move(job));
  return json_response(page);
}

std::function<void()> get_job(Grid& grid, const Request& request, const Respond& respond) {
  const JobStatus job = visible_job(grid, request);
  const std::chrono::milliseconds patience(request.integer("wait_ms", 0, max_wait_ms).value_or(0));
  if (patience.count() == 0 || has_ended(job.state)) {
    respond([job] { return json_response(job); });
  } else {
    grid.coordinator.watch(job.id, patience, [&grid, respond, id = job.id] {
      respond([&grid, id] { return job_response(grid, id); });
    });
  }
  return {};
}

// An admin who looks at someone's results does not start the time after which they expire.
Response post_fetched(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  const auto notice = from_json<FetchNotice>(request.body, json::Unknown::refuse);
  if (job.owner == request.caller.name) grid.coordinator.write(store::note_fetch, job.id, notice.packs);
  return json_response(job);
}

Response get_why(Grid& grid, const Request& request) {
  const JobId id = visible_job(grid, request).id;
  Explanation explanation{.reason = "nothing waits: the job has ended"};
  const std::vector<WorkerProfile> pilots = grid.pilot_sources.profiles();
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    if (auto complaint = grid.full_disk.complaint(scheduler.book(), id)) {
      explanation = {true, std::move(*complaint)};
    } else if (const scheduler::Job* job = scheduler.book().find_job(id)) {
      explanation =
          mention_pilots(explain(scheduler, *job, detail_for(request)), scheduler.book(), *job, pilots);
      explanation = grid.fleet.mention_waking(std::move(explanation), scheduler, *job);
    }
  });
  return json_response(explanation);
}

}  // namespace traygrid::http
