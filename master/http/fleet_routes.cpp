// The list of workers, their vitals and logs, waking them, and orders for all that have a tag.
#include "common/text/printable.hpp"
#include "master/fleet/fleet.hpp"
#include "master/fleet/problems.hpp"
#include "master/http/routes.hpp"
#include "master/store/audit.hpp"
#include "master/store/presences.hpp"
#include "master/store/releases.hpp"
#include "master/store/summaries.hpp"

namespace traygrid::http {
namespace {

fleet::Releases load_releases(store::Database& database) {
  return {store::load_keyring(database), store::survey_releases(database)};
}

WorkerStatus status_of(const Grid& grid, const Request& request, const fleet::Releases& releases,
                       const scheduler::Scheduler& scheduler, const scheduler::Worker& worker) {
  const bool for_admin = request.caller.role == Role::admin;
  WorkerStatus status = describe(scheduler, worker, detail_for(request));
  grid.fleet.complete(status, scheduler, for_admin);
  fleet::add_problems(status, worker, scheduler.book().now(), releases, for_admin);
  if (!status.reason) status.reason = grid.full_disk.complaint(scheduler.book(), worker.id);
  return status;
}

struct Filter {
  WorkerId after;
  std::size_t limit = SIZE_MAX;
  std::optional<std::string> tag;
  bool only_troubled = false;
};

Page<WorkerStatus> find_workers(Grid& grid, const Request& request, const Filter& filter) {
  const fleet::Releases releases = grid.readers.ask(load_releases);
  Page<WorkerStatus> page;
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    const auto& workers = scheduler.roster().all();
    auto next = workers.upper_bound(filter.after);
    for (; next != workers.end() && page.items.size() < filter.limit; ++next) {
      const scheduler::Offer& offer = next->second.offer;
      if (offer.planner || (filter.tag && std::ranges::count(offer.profile.tags, *filter.tag) == 0)) continue;
      WorkerStatus status = status_of(grid, request, releases, scheduler, next->second);
      if (!filter.only_troubled || !status.problems.empty()) page.items.push_back(std::move(status));
    }
    if (next != workers.end()) page.next = std::to_string(page.items.back().id.value);
  });
  grid.readers.ask(store::fill_in_contributions, std::span(page.items));
  return page;
}

// What a worker says is stored and shown, so all of it is bounded.
void vet(Vitals& vitals) {
  constexpr std::size_t most_address_bytes = 20;
  if (vitals.log.size() > most_log_lines)
    throw bad_input("vitals have at most {} lines of log", most_log_lines);
  if (vitals.networks.size() > most_interfaces)
    throw bad_input("vitals have at most {} networks", most_interfaces);
  if (vitals.wake && vitals.wake->hours.size() != half_hours_in_week)
    throw bad_input("a week has {} half hours", half_hours_in_week).in_field("wake.hours");
  for (const NetworkPlace& place : vitals.networks) {
    for (const std::string& text : {place.address, place.network, place.mac}) {
      if (text.size() > most_address_bytes ||
          text.find_first_not_of("0123456789abcdef.:/") != std::string::npos)
        throw bad_input("a network is given by IPv4 and hardware addresses").in_field("networks");
    }
  }
  for (LogLine& line : vitals.log) {
    line.text = printable(line.text.substr(0, most_log_line_bytes));
    line.at_ms = std::clamp<std::int64_t>(line.at_ms, 0, wall_time_ms() * 2);
  }
  vitals.load.cpu = std::clamp(vitals.load.cpu, 0.0, 1.0);
}

Answering* handler_of(WorkerAction action) {
  static const std::map<WorkerAction, Answering*> handlers{
      {WorkerAction::drain, post_drain},     {WorkerAction::disable, post_disable},
      {WorkerAction::enable, post_enable},   {WorkerAction::reserve, post_reserve},
      {WorkerAction::release, post_release}, {WorkerAction::revoke, post_revoke},
      {WorkerAction::wake, post_wake}};
  return handlers.at(action);
}

// A worker may have gone meanwhile, as a clone does with its original. Only waking is refused for one worker
// and not for the next.
OrderOutcome carry_out(Grid& grid, const Request& request, const TagOrder& order, WorkerStatus worker) {
  Request single = request;
  single.parameters["id"] = std::to_string(worker.id.value);
  if (order.job) single.body = to_json(Reservation{*order.job});
  try {
    return {from_json<WorkerStatus>(handler_of(*order.action)(grid, single).body)};
  } catch (const Error& error) {
    const bool has_gone = error.kind() == Error::Kind::not_found;
    if (has_gone && order.action == WorkerAction::revoke) return {std::move(worker)};
    if (!has_gone && (order.action != WorkerAction::wake || error.kind() != Error::Kind::conflict)) throw;
    return {std::move(worker), error.what()};
  }
}

}  // namespace

WorkerId worker_id(const Request& request) { return {request.integer("id", 0, INT64_MAX).value()}; }

WorkerStatus named_worker(Grid& grid, const Request& request) {
  const WorkerId id = worker_id(request);
  Page<WorkerStatus> page = find_workers(grid, request, {.after = {id.value - 1}, .limit = 1});
  if (page.items.empty() || page.items.front().id != id)
    throw not_found("there is no worker {}; 'traygrid workers' lists them", id);
  return std::move(page.items.front());
}

Response get_workers(Grid& grid, const Request& request) {
  const std::string problems = request.parameter("problems").value_or("false");
  if (problems != "true" && problems != "false")
    throw bad_input("problems must be true or false").in_field("problems");
  return json_response(find_workers(grid, request,
                                    {.after = {request.integer("after", 0, INT64_MAX).value_or(0)},
                                     .limit = request.page_limit(),
                                     .tag = request.parameter("tag"),
                                     .only_troubled = problems == "true"}));
}

Response get_worker(Grid& grid, const Request& request) { return json_response(named_worker(grid, request)); }

Response get_worker_log(Grid& grid, const Request& request) {
  return json_response(
      Page<LogLine>{grid.readers.ask(store::load_worker_log, named_worker(grid, request).id)});
}

Response post_vitals(Grid& grid, const Request& request) {
  auto vitals = from_json<Vitals>(request.body);
  vet(vitals);
  const WorkerId worker = *request.caller.worker;
  const VitalsReply reply = grid.fleet.note_vitals(worker, request.peer, vitals);
  if (!vitals.log.empty()) grid.coordinator.write(store::extend_worker_log, worker, vitals.log);
  return json_response(reply);
}

Response post_wake(Grid& grid, const Request& request) {
  const WorkerStatus worker = named_worker(grid, request);
  if (worker.state != WorkerState::offline) return json_response(worker);
  grid.coordinator.inspect(
      [&](const scheduler::Scheduler& scheduler) { grid.fleet.wake(scheduler, worker.id); });
  grid.coordinator.write(
      store::audit, AuditNote{request.caller.name, "wake", fmt::format("worker {}", worker.id), worker.name});
  return json_response(named_worker(grid, request));
}

Response post_tag_order(Grid& grid, const Request& request) {
  const auto order = from_json<TagOrder>(request.body, json::Unknown::refuse);
  if (!order.action)
    throw bad_input("action must be one of {}", enum_names<WorkerAction>()).in_field("action");
  if (order.job.has_value() != (order.action == WorkerAction::reserve))
    throw bad_input("the action reserve needs a job, and no other takes one").in_field("job");
  if (order.job) visible_job(grid, request, *order.job);
  Page<OrderOutcome> outcomes;
  for (WorkerStatus& worker : find_workers(grid, request, {.tag = order.tag}).items)
    outcomes.items.push_back(carry_out(grid, request, order, std::move(worker)));
  if (outcomes.items.empty())
    throw not_found("no worker has the tag '{}'; 'traygrid workers' lists their tags", order.tag);
  return json_response(outcomes);
}

}  // namespace traygrid::http
