// How jobs hang together: through their results, and through the folder that they were made for.

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "master/http/routes.hpp"
#include "master/store/job_graph.hpp"
#include "master/store/watches.hpp"

namespace traygrid::http {
namespace {

constexpr std::size_t max_files_on_page = 100;

store::WatchId watch_in_path(const Request& request) {
  store::WatchId id{request.caller.name, request.parameter("sha256").value()};
  if (!is_sha256(id.watch)) throw bad_input("a watch is named by a SHA-256 in lower-case hexadecimal");
  return id;
}

}  // namespace

Response get_graph(Grid& grid, const Request& request) {
  return json_response(
      grid.readers.ask(store::graph_around, visible_job(grid, request).id, owner_limit(request)));
}

// All jobs of a watch have one owner, so whoever may see one may see all.
Response get_watch_of_job(Grid& grid, const Request& request) {
  const store::WatchQuery query{.state = request.choice<JobState>("state"),
                                .before = {request.integer("after", 0, INT64_MAX).value_or(INT64_MAX)},
                                .limit = std::min(request.page_limit(), max_files_on_page)};
  return json_response(grid.readers.ask(store::summarise_watch_of, visible_job(grid, request).id, query));
}

Response get_watched_jobs(Grid& grid, const Request& request) {
  const JobId after{request.integer("after", 0, INT64_MAX).value_or(0)};
  return json_response(
      grid.readers.ask(store::list_watched_jobs, watch_in_path(request), after, request.page_limit()));
}

Response post_existing_files(Grid& grid, const Request& request) {
  const store::WatchId id = watch_in_path(request);
  const auto existing = from_json<ExistingFiles>(request.body, json::Unknown::refuse);
  if (!std::ranges::all_of(existing.files, is_sha256))
    throw bad_input("each file must be a SHA-256 in lower-case hexadecimal").in_field("files");
  return json_response(grid.coordinator.write(store::keep_existing_files, id, existing));
}

}  // namespace traygrid::http
