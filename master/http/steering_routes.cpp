#include "master/http/routes.hpp"
#include "master/store/audit.hpp"
#include "master/store/children.hpp"
#include "master/store/retention.hpp"
#include "master/store/rulings.hpp"

namespace traygrid::http {
namespace {

Coordinator::Change auditing(const Request& request, std::string action, std::string subject,
                             std::string detail) {
  return [note = AuditNote{request.caller.name, std::move(action), std::move(subject), std::move(detail)}](
             store::Database& database) { store::audit(database, note); };
}

// A parent and the child that it waits for are paused, and have their priority, together. So such orders go
// to the parent, which also bears what an admin has ruled.
JobId head_of(Grid& grid, const JobStatus& job) {
  return job.parent ? grid.readers.ask(store::awaiting_parent, job.id).value_or(job.id) : job.id;
}

// A job that has ended stays as it is, so there is nothing to audit.
Response steer_job(Grid& grid, const Request& request, const JobStatus& job, const scheduler::Order& order,
                   std::string action, const Coordinator::Change& rule = {}, std::string detail = "") {
  if (has_ended(job.state)) return json_response(job);
  grid.coordinator.steer(
      order, auditing(request, std::move(action), fmt::format("job {}", job.id), std::move(detail)), rule);
  return json_response(visible_job(grid, request));
}

Response steer_worker(Grid& grid, const Request& request, const scheduler::Order& order, std::string action,
                      const std::string& detail = "") {
  const WorkerStatus worker = named_worker(grid, request);
  grid.coordinator.steer(
      order, auditing(request, std::move(action), fmt::format("worker {}", worker.id), worker.name + detail));
  return json_response(named_worker(grid, request));
}

Response set_mode(Grid& grid, const Request& request, scheduler::Mode mode, std::string action) {
  return steer_worker(grid, request, scheduler::SetMode{worker_id(request), mode}, std::move(action));
}

Response set_paused(Grid& grid, const Request& request, bool paused) {
  const JobStatus job = visible_job(grid, request);
  const JobId head = head_of(grid, job);
  const auto order = paused ? scheduler::Order(scheduler::Pause{head}) : scheduler::Resume{head};
  return steer_job(grid, request, job, order, paused ? "pause" : "resume", [&](store::Database& database) {
    store::rule_on_pause(database, head, request.caller, paused);
  });
}

}  // namespace

Response post_pause(Grid& grid, const Request& request) { return set_paused(grid, request, true); }

Response post_resume(Grid& grid, const Request& request) { return set_paused(grid, request, false); }

Response post_cancel(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  return steer_job(grid, request, job, scheduler::Cancel{job.id}, "cancel");
}

Response post_priority(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  const auto priority = from_json<PriorityRequest>(request.body, json::Unknown::refuse).priority;
  if (!priority || *priority < -max_priority || *priority > max_priority)
    throw bad_input("priority must be from {} to {}", -max_priority, max_priority).in_field("priority");
  require_priority_allowed(request, *priority);
  const JobId head = head_of(grid, job);
  return steer_job(
      grid, request, job, scheduler::SetPriority{head, *priority}, "priority",
      [&](store::Database& database) { store::rule_on_priority(database, head, request.caller, *priority); },
      fmt::format("from {} to {}", job.priority, *priority));
}

Response post_retry(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  grid.coordinator.call(&CoordinatorCore::retry, job.id,
                        auditing(request, "retry", fmt::format("job {}", job.id), ""));
  return json_response(visible_job(grid, request));
}

Response delete_job(Grid& grid, const Request& request) {
  JobStatus job = visible_job(grid, request);
  grid.coordinator.steer(scheduler::Cancel{job.id}, [&](store::Database& database) {
    job = store::delete_job(database, job.id, request.caller.name).value_or(job);
  });
  grid.coordinator.activity().changes().note_deletion(job.id, job.owner);
  for (const JobId child : job.children)
    grid.coordinator.activity().changes().note_deletion(child, job.owner);
  return json_response(job);
}

Response post_drain(Grid& grid, const Request& request) {
  return set_mode(grid, request, scheduler::Mode::draining, "drain");
}

Response post_disable(Grid& grid, const Request& request) {
  return set_mode(grid, request, scheduler::Mode::disabled, "disable");
}

Response post_enable(Grid& grid, const Request& request) {
  return set_mode(grid, request, scheduler::Mode::enabled, "enable");
}

Response post_reserve(Grid& grid, const Request& request) {
  const JobStatus job =
      visible_job(grid, request, from_json<Reservation>(request.body, json::Unknown::refuse).job);
  if (has_ended(job.state)) throw conflict("job {} has ended, so it needs no worker", job.id);
  return steer_worker(grid, request, scheduler::Reserve{worker_id(request), job.id}, "reserve",
                      fmt::format(" for job {}", job.id));
}

Response post_release(Grid& grid, const Request& request) {
  return steer_worker(grid, request, scheduler::Reserve{worker_id(request), std::nullopt}, "release");
}

Response post_revoke(Grid& grid, const Request& request) {
  const WorkerStatus worker = named_worker(grid, request);
  grid.tokens.revoke_worker(worker, request.caller.name);
  return json_response(worker);
}

}  // namespace traygrid::http
