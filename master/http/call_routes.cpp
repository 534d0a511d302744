// A function's job: its caller adds batches of calls as packs, and waits for those that it still lacks.

#include "common/base/field.hpp"
#include "master/http/routes.hpp"
#include "master/store/job_views.hpp"

namespace traygrid::http {
namespace {

// Returns how many of their bytes are inline.
std::uint64_t check_packs(const MorePacks& packs) {
  if (packs.inputs.empty()) throw bad_input("there must be a pack to add");
  std::uint64_t inline_bytes = 0;
  for (const std::vector<File>& files : packs.inputs) {
    check_files(files);
    for (const File& file : files) {
      if (!file.path.empty())
        throw bad_input("input {} must be uploaded, and cannot lie in place", file.name);
      for (const Part& part : file.parts) inline_bytes += part.data.size();
    }
  }
  return inline_bytes;
}

}  // namespace

Response post_packs(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  if (job.owner != request.caller.name) throw forbidden("only a job's owner may add packs to it");
  const auto packs = from_json<MorePacks>(request.body, json::Unknown::refuse);
  if (packs.first < 1) throw bad_input("packs count from 1").in_field("first");
  const std::uint64_t inline_bytes = check_field("inputs", [&] { return check_packs(packs); });
  if (grid.quota_bytes && packs.first > job.packs.total) require_within_quota(grid, request, inline_bytes);
  grid.coordinator.call(&CoordinatorCore::add_packs, job.id, packs, owner_limit(request));
  return json_response(visible_job(grid, request));
}

std::function<void()> post_ended_packs(Grid& grid, const Request& request, const Respond& respond) {
  const JobId id = visible_job(grid, request).id;
  const std::chrono::milliseconds patience(request.integer("wait_ms", 0, max_wait_ms).value_or(0));
  const IndexSet among = from_json<AwaitedPacks>(request.body, json::Unknown::refuse).among;
  const auto look = [&grid, id, among] { return grid.readers.ask(store::list_ended_packs, id, among); };
  if (EndedPacks now = look(); patience.count() == 0 || !now.items.empty()) {
    respond([now = std::move(now)] { return json_response(now); });
  } else {
    grid.coordinator.watch(
        id, patience, [respond, look] { respond([look] { return json_response(look()); }); },
        now.job.packs.done + now.job.packs.failed);
  }
  return {};
}

}  // namespace traygrid::http
