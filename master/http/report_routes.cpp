#include <algorithm>

#include "master/http/routes.hpp"
#include "master/store/failures.hpp"
#include "master/store/job_views.hpp"
#include "master/store/summaries.hpp"

namespace traygrid::http {
namespace {

constexpr std::int64_t max_spans = 2000;
constexpr std::int64_t max_running_spans = max_spans / 2;
constexpr std::size_t max_open_packs_examined = 10'000;
constexpr std::uint64_t stderr_tail_bytes = 2000;

struct RunningPack {
  WorkerId worker;
  std::string worker_name;
  Span span;
};

// Those that run come first among a job's open packs, by and large.
std::vector<RunningPack> running_packs(const scheduler::Scheduler& scheduler, JobId job_id) {
  const scheduler::Book& book = scheduler.book();
  const scheduler::Job* job = book.find_job(job_id);
  if (job == nullptr) return {};
  const std::int64_t now_ms = wall_time_ms();
  std::vector<RunningPack> found;
  std::size_t examined = 0;
  for (const auto& [index, pack] : job->open_packs()) {
    if (std::ssize(found) >= max_running_spans || ++examined > max_open_packs_examined) break;
    if (index == plan_index || pack.record.state != PackState::running) continue;
    for (const AttemptId id : pack.attempts) {
      const scheduler::Attempt& attempt = book.attempt(id);
      const bool runs = attempt.is_running() || attempt.phase == scheduler::Phase::uploading;
      if (attempt.compares || !runs) continue;
      const auto age = std::chrono::duration_cast<std::chrono::milliseconds>(book.time_in_state(id));
      found.push_back({attempt.worker,
                       scheduler.roster().at(attempt.worker).offer.profile.name,
                       {job->round(), index, PackState::running, now_ms - age.count(), now_ms}});
    }
  }
  return found;
}

// A timeline without packs is one moment: now.
Timeline timeline_of(std::map<WorkerId, Lane>&& lanes, const PackCounts& packs) {
  Timeline timeline{.from_ms = INT64_MAX};
  std::int64_t ended = 0;
  for (auto& [worker, lane] : lanes) {
    std::ranges::sort(lane.spans, {}, &Span::from_ms);
    timeline.from_ms = std::min(timeline.from_ms, lane.spans.front().from_ms);
    timeline.to_ms = std::max(timeline.to_ms, std::ranges::max(lane.spans, {}, &Span::to_ms).to_ms);
    ended += std::ssize(lane.spans) - std::ranges::count(lane.spans, PackState::running, &Span::state);
    timeline.lanes.push_back(std::move(lane));
  }
  if (lanes.empty()) timeline.from_ms = timeline.to_ms = wall_time_ms();
  timeline.truncated = packs.running > max_running_spans || ended < packs.done + packs.failed;
  return timeline;
}

std::string stderr_tail(Grid& grid, const JobStatus& job, const Cause& cause) {
  const auto pack = grid.readers.ask(store::find_pack, job, cause.round, cause.indices.front());
  if (!pack || !pack->products) return "";
  const std::uint64_t size = size_of(pack->products->stderr_parts);
  const std::uint64_t length = std::min(size, stderr_tail_bytes);
  PartsReader reader(grid.blobs, pack->products->stderr_parts, size - length, length);
  std::string tail;
  try {
    while (!reader.at_end()) tail += reader.next();
  } catch (const Error& error) {
    return fmt::format("(the master cannot read it: {})", error.what());
  }
  if (const auto line_end = tail.find('\n'); length < size && line_end < length / 2)
    tail.erase(0, line_end + 1);
  return tail;
}

}  // namespace

Overview overview_for(Grid& grid, const Request& request) {
  Overview overview{grid.census.pool()};
  grid.readers.ask([&](store::Database& database) {
    overview.jobs = store::tally_jobs(database, owner_limit(request));
    overview.packs = store::backlog_of(database, owner_limit(request));
  });
  overview.throughput = grid.coordinator.activity().throughput();
  return overview;
}

Response get_overview(Grid& grid, const Request& request) {
  return json_response(overview_for(grid, request));
}

// Ended packs are read first, so that one that ends meanwhile is not there twice.
Response get_timeline(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  const std::int64_t room = max_spans - std::min(job.packs.running, max_running_spans);
  std::map<WorkerId, Lane> lanes = grid.readers.ask(store::latest_ended_packs, job.id, room);
  std::vector<RunningPack> running;
  if (!has_ended(job.state)) running = grid.coordinator.inspect(running_packs, job.id);
  for (RunningPack& pack : running) {
    lanes[pack.worker].worker = std::move(pack.worker_name);
    lanes[pack.worker].spans.push_back(pack.span);
  }
  return json_response(timeline_of(std::move(lanes), job.packs));
}

Response get_failures(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  Failures failures = grid.readers.ask(store::list_failures, job.id);
  for (Cause& cause : failures.items) cause.stderr = stderr_tail(grid, job, cause);
  return json_response(failures);
}

Response get_history(Grid& grid, const Request& request) {
  const std::int64_t after = request.integer("after", 0, INT64_MAX).value_or(0);
  return json_response(
      grid.readers.ask(store::list_history, visible_job(grid, request).id, after, request.page_limit()));
}

}  // namespace traygrid::http
