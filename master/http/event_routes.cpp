#include "master/http/routes.hpp"
#include "master/reports.hpp"
#include "master/store/job_views.hpp"
#include "master/store/retention.hpp"
#include "master/store/summaries.hpp"

namespace traygrid::http {
namespace {

using namespace std::chrono_literals;

constexpr auto between_sweeps = 500ms;
constexpr int sweeps_per_keep_alive = 20;
constexpr std::size_t jobs_per_piece = 200;

std::string event(std::string_view name, const auto& data) {
  return fmt::format("event: {}\ndata: {}\n\n", name, to_json(data));
}

// Tells of the jobs as they are at its start, and then sweeps the log of changes, with a rest after each
// sweep.
class EventStream {
 public:
  EventStream(Grid& grid, std::optional<std::string> owner, std::optional<JobId> only)
      : grid_(grid), owner_(std::move(owner)), only_(only), told_(log().latest()) {}

  Piece next() { return introduced_ ? sweep() : introduce(); }

 private:
  ChangeLog& log() const { return grid_.coordinator.activity().changes(); }

  Piece introduce() {
    const std::vector<JobId> jobs =
        only_ ? std::vector{*only_}
              : grid_.readers.ask(store::unfinished_jobs, owner_, last_introduced_, jobs_per_piece);
    Piece piece;
    for (const JobId job : jobs) piece.bytes += job_event(last_introduced_ = job);
    introduced_ = jobs.size() < jobs_per_piece;
    if (introduced_) piece.rest = between_sweeps;
    return piece;
  }

  // A reader that has fallen behind the log must connect again.
  Piece sweep() {
    if (!sweep_end_) sweep_end_ = log().latest();
    const auto changes = log().between(told_, *sweep_end_, jobs_per_piece);
    if (!changes) return {.last = true};
    Piece piece;
    for (const ChangeLog::Change& change : *changes) {
      told_ = change.number;
      if (only_.value_or(change.job) != change.job) continue;
      if (!change.former_owner) {
        piece.bytes += job_event(change.job);
      } else if (may_see(*change.former_owner)) {
        piece.bytes += event("deleted", DeletedJob{change.job});
        piece.last = only_.has_value();
      }
    }
    if (changes->size() < jobs_per_piece) end_sweep(piece);
    return piece;
  }

  void end_sweep(Piece& piece) {
    told_ = *std::exchange(sweep_end_, std::nullopt);
    piece.rest = between_sweeps;
    if (++sweeps_ % sweeps_per_keep_alive == 0) piece.bytes += ": still here\n\n";
  }

  bool may_see(const std::string& owner) const { return owner_.value_or(owner) == owner; }

  std::string job_event(JobId id) const {
    auto job = grid_.readers.ask([&](store::Database& database) {
      return store::is_deleted(database, id) ? std::nullopt : store::find_job(database, id);
    });
    return job && may_see(job->owner) ? event("job", with_time_left(grid_, std::move(*job))) : "";
  }

  Grid& grid_;
  std::optional<std::string> owner_;
  std::optional<JobId> only_;
  JobId last_introduced_;
  bool introduced_ = false;
  std::uint64_t told_;  // The number of a change.
  std::optional<std::uint64_t> sweep_end_;
  std::int64_t sweeps_ = 0;
};

}  // namespace

Response get_events(Grid& grid, const Request& request) {
  std::optional<JobId> only;
  if (const auto id = request.integer("job", 0, INT64_MAX)) only = JobId{*id};
  // It takes its place in the log first, so that a deletion is either seen here or told of later.
  const auto stream = std::make_shared<EventStream>(grid, owner_limit(request), only);
  if (only) visible_job(grid, request, *only);
  return {.content_type = "text/event-stream",
          .headers = {{"Cache-Control", "no-store"}, {"X-Accel-Buffering", "no"}},  // For nginx.
          .stream = [stream] { return stream->next(); }};
}

}  // namespace traygrid::http
