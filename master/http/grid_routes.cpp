#include <algorithm>

#include "master/http/routes.hpp"

namespace traygrid::http {
namespace {

WorkerStatus status_of(const scheduler::Worker& worker, const scheduler::Book& book) {
  const WorkerProfile& profile = worker.offer.profile;
  const Hardware& hardware = profile.hardware;
  WorkerStatus status{.id = worker.id,
                      .name = profile.name,
                      .cpus = hardware.cpus,
                      .memory_bytes = hardware.memory_bytes,
                      .gpus = hardware.gpus,
                      .version = profile.version,
                      .os = hardware.os,
                      .processor = hardware.processor,
                      .vector_instructions = hardware.vector_instructions,
                      .tags = profile.tags,
                      .paths = hardware.paths};
  std::ranges::copy_if(all_backends, std::back_inserter(status.backends), [&](Backend backend) {
    return std::ranges::any_of(
        hardware.paths, [&](const ComputePath& path) { return path.backend == backend && path.usable(); });
  });
  for (const AttemptId id : book.attempts_of(worker.id)) {
    const scheduler::Attempt& attempt = book.attempt(id);
    if (attempt.begun && is_live(attempt.phase)) ++status.running;
  }
  if (worker.online) status.state = status.running > 0 ? WorkerState::computing : WorkerState::ready;
  return status;
}

}  // namespace

Response get_health(Grid& /*grid*/, const Request& /*request*/) {
  return {.content_type = "text/plain", .body = "ok\n"};
}

Response get_authority(Grid& grid, const Request& /*request*/) {
  if (grid.certificates.authority_pem.empty())
    throw not_found("this master uses its admin's own certificate");
  return {.content_type = "application/x-pem-file", .body = grid.certificates.authority_pem};
}

Response get_grid(Grid& grid, const Request& request) {
  return json_response(GridStatus{TRAYGRID_VERSION, grid.urls, request.caller.name, request.caller.role});
}

Response get_apps(Grid& grid, const Request& /*request*/) {
  return json_response(Page<AppDescription>{grid.readers.ask(store::load_apps)});
}

Response get_workers(Grid& grid, const Request& request) {
  const WorkerId after{request.integer("after", 0, INT64_MAX).value_or(0)};
  const std::size_t limit = request.page_limit();
  Page<WorkerStatus> page;
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    const auto& workers = scheduler.roster().all();
    auto next = workers.upper_bound(after);
    for (; next != workers.end() && page.items.size() < limit; ++next) {
      if (!next->second.offer.planner) page.items.push_back(status_of(next->second, scheduler.book()));
    }
    if (next != workers.end()) page.next = std::to_string(page.items.back().id.value);
  });
  return json_response(page);
}

}  // namespace traygrid::http
