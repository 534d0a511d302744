#include "master/http/routes.hpp"
#include "master/scheduler/explain.hpp"
#include "master/store/releases.hpp"
#include "master/store/summaries.hpp"

namespace traygrid::embedded {
std::string_view api_description();
}

namespace traygrid::http {

namespace {

std::optional<std::string> key_problem_of(const WorkerProfile& worker, const release::Keyring& keyring) {
  if (!worker.release_key) return std::nullopt;
  if (keyring.key.empty() && worker.release_key->empty()) {
    return "no release key, so no updates or plug-ins: an admin makes one with 'traygrid release keygen'";
  }
  if (keyring.key.empty() || release::leads_to(*worker.release_key, keyring)) return std::nullopt;
  return fmt::format("{} release key, so no updates or plug-ins: {}",
                     worker.release_key->empty() ? "no" : "another",
                     worker.pilot ? "give its pilots a new invite"
                                  : fmt::format("its owner runs 'traygrid-worker trust {}'", keyring.key));
}

WorkerStatus status_of(const Grid& grid, const Request& request, const release::Keyring& keyring,
                       const scheduler::Scheduler& scheduler, const scheduler::Worker& worker) {
  WorkerStatus status = describe(scheduler, worker, detail_for(request));
  status.key_problem = key_problem_of(worker.offer.profile, keyring);
  if (!status.reason) status.reason = grid.full_disk.complaint(scheduler.book(), worker.id);
  return status;
}

}  // namespace

WorkerId worker_id(const Request& request) { return {request.integer("id", 0, INT64_MAX).value()}; }

WorkerStatus named_worker(Grid& grid, const Request& request) {
  const WorkerId id = worker_id(request);
  const release::Keyring keyring = grid.readers.ask(store::load_keyring);
  WorkerStatus status;
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    const auto& workers = scheduler.roster().all();
    if (!workers.contains(id) || workers.at(id).offer.planner)
      throw not_found("there is no worker {}; 'traygrid workers' lists them", id);
    status = status_of(grid, request, keyring, scheduler, workers.at(id));
  });
  grid.readers.ask(store::fill_in_contributions, std::span(&status, 1));
  return status;
}

Response get_health(Grid& grid, const Request& /*request*/) {
  if (grid.readers.is_corrupt()) throw store::Corruption();
  return {.content_type = "text/plain", .body = "ok\n"};
}

Response get_authority(Grid& grid, const Request& /*request*/) {
  if (grid.authority.pem.empty()) throw not_found("this master uses its admin's own certificate");
  return {.content_type = "application/x-pem-file", .body = grid.authority.pem};
}

Response get_description(Grid& /*grid*/, const Request& /*request*/) {
  return {.content_type = "application/yaml", .body = std::string(embedded::api_description())};
}

Response get_grid(Grid& grid, const Request& request) {
  const store::Caller& caller = request.caller;
  return json_response(GridStatus{TRAYGRID_VERSION, grid.urls, caller.name, caller.role,
                                  caller.uses_left.has_value(), grid.readers.ask(store::load_keyring).key});
}

Response get_apps(Grid& grid, const Request& /*request*/) {
  return json_response(Page<AppDescription>{grid.readers.ask(store::load_apps)});
}

Response get_workers(Grid& grid, const Request& request) {
  const WorkerId after{request.integer("after", 0, INT64_MAX).value_or(0)};
  const std::size_t limit = request.page_limit();
  const release::Keyring keyring = grid.readers.ask(store::load_keyring);
  Page<WorkerStatus> page;
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    const auto& workers = scheduler.roster().all();
    auto next = workers.upper_bound(after);
    for (; next != workers.end() && page.items.size() < limit; ++next) {
      if (!next->second.offer.planner)
        page.items.push_back(status_of(grid, request, keyring, scheduler, next->second));
    }
    if (next != workers.end()) page.next = std::to_string(page.items.back().id.value);
  });
  grid.readers.ask(store::fill_in_contributions, std::span(page.items));
  return json_response(page);
}

}  // namespace traygrid::http
