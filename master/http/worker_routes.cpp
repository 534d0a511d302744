#include "common/log.hpp"
#include "common/text/quantities.hpp"
#include "master/blobs/bucket_blobs.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/fleet/fleet.hpp"
#include "master/http/routes.hpp"
#include "master/scheduler/pilots.hpp"
#include "master/store/retention.hpp"

namespace traygrid::http {

constexpr std::size_t max_reason_bytes = 1000;
constexpr int max_pilots = 10'000;

Response post_demand(Grid& grid, const Request& request) {
  const auto question = from_json<DemandRequest>(request.body);
  check_profile(question.profile);
  if (!question.profile.pilot) throw bad_input("the profile must be a pilot's").in_field("profile.pilot");
  if (question.most_pilots < 1 || question.most_pilots > max_pilots)
    throw bad_input("from 1 to {} pilots can be asked about", max_pilots).in_field("most_pilots");
  grid.pilot_sources.note(question.profile);
  Demand demand = grid.coordinator.inspect(scheduler::demand_for, question);
  demand.urls = grid.urls;
  if (const BucketBlobs* bucket = grid.blobs.bucket()) demand.blob_urls = {bucket->public_origin()};
  return json_response(demand);
}

Response post_join(Grid& grid, const Request& request) {
  const auto join = from_json<JoinRequest>(request.body);
  return json_response(Welcome{grid.tokens.enrol_worker(join.credential, request.token_hash), grid.urls});
}

Response post_hello(Grid& grid, const Request& request) {
  const auto hello = from_json<Hello>(request.body);
  if (hello.protocol != protocol_version) {
    throw bad_input("the worker speaks protocol {} and the master {}: upgrade the older one", hello.protocol,
                    protocol_version);
  }
  check_label("a session", hello.session);
  check_profile(hello.profile);
  const WorkerId worker = *request.caller.worker;
  grid.coordinator.call(&CoordinatorCore::hello, worker, hello);
  grid.fleet.note_hello(worker, request.peer);
  if (hello.descriptions.empty()) {
    const Hardware& hardware = hello.profile.hardware;
    log::info("worker {} ({}) is here with {} and {}", worker, hello.profile.name,
              counted(hardware.cpus, "core"), counted(std::ssize(hardware.gpus), "GPU"));
  }
  return json_response(Welcome{worker, grid.urls});
}

Response post_leave(Grid& grid, const Request& request) {
  WorkerStatus worker{.id = *request.caller.worker, .name = request.caller.name};
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    if (scheduler.roster().all().contains(worker.id))
      worker.name = scheduler.roster().at(worker.id).offer.profile.name;
  });
  grid.tokens.let_leave(worker);
  return json_response(Welcome{worker.id});
}

Response post_active_jobs(Grid& grid, const Request& request) {
  auto jobs = from_json<std::vector<JobId>>(request.body);
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    std::erase_if(jobs, [&](JobId id) {
      const scheduler::Job* job = scheduler.book().find_job(id);
      return job == nullptr || job->paused;
    });
  });
  return json_response(jobs);
}

Response post_deleted_jobs(Grid& grid, const Request& request) {
  return json_response(grid.readers.ask(store::find_deleted, from_json<std::vector<JobId>>(request.body)));
}

std::function<void()> post_sync(Grid& grid, const Request& request, const Respond& respond) {
  auto sync = from_json<SyncRequest>(request.body);
  // Its session has outlived an upgrade of the master. It must go on asking, until it has its own release.
  if (sync.protocol != protocol_version)
    throw unavailable("the master now speaks protocol {}: upgrade this worker, or publish a release",
                      protocol_version);
  if (sync.profile) check_profile(*sync.profile);
  if (sync.withheld && sync.withheld->reason.size() > max_reason_bytes)
    sync.withheld->reason = "its owner has it";
  const WorkerId worker = *request.caller.worker;
  grid.fleet.note_sync(worker, request.peer, sync);
  const std::int64_t sequence = sync.sequence;
  const bool may_wait = sync.results.empty();
  grid.coordinator.sync(worker, std::move(sync), [&grid, respond](Coordinator::SyncOutcome outcome) {
    respond([&grid, outcome = std::move(outcome)]() mutable {
      if (const auto* error = std::get_if<Error>(&outcome)) throw Error(*error);
      std::get<SyncReply>(outcome).urls = grid.urls;
      std::get<SyncReply>(outcome).deletion_mark = grid.coordinator.activity().changes().deletion_mark();
      return json_response(std::get<SyncReply>(outcome));
    });
  });
  if (!may_wait) return {};
  return [&grid, worker, sequence] { grid.coordinator.hang_up(worker, sequence); };
}

}  // namespace traygrid::http
