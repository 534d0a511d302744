#include <algorithm>

#include "common/text/quantities.hpp"
#include "master/http/routes.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/failed_attempts.hpp"
#include "master/store/job_views.hpp"
#include "master/store/wrong_results.hpp"
#include "master/tables/tabulate.hpp"

namespace traygrid::http {
namespace {

constexpr std::string_view plain_text = "text/plain; charset=utf-8";

store::PackQuery pack_query(const Request& request) {
  store::PackQuery query{.limit = request.page_limit(),
                         .state = request.choice<PackState>("state"),
                         .with_details = request.parameter("details") == "true"};
  if (const auto cursor = request.parameter("after")) {
    const auto colon = cursor->find(':');
    const auto round = parse_integer(cursor->substr(0, colon));
    const auto index = parse_integer(cursor->substr(colon + 1));
    if (colon == std::string::npos || !round || !index || !std::in_range<int>(*round)) {
      throw bad_input("after must be the 'next' of the page before");
    }
    query.round = static_cast<int>(*round);
    query.after = *index;
  }
  return query;
}

Products products_of(Grid& grid, const Request& request) {
  PackDetail pack = named_pack(grid, request);
  if (!pack.products) throw not_found("pack {} has no result: it is {}", pack.index, name_of(pack.state));
  return std::move(*pack.products);
}

std::vector<FailedAttempt> failed_attempts_of(Grid& grid, const Request& request, const PackDetail& pack) {
  const PackId id{{request.integer("id", 1, INT64_MAX).value()}, pack.round, pack.index};
  return grid.readers.ask(store::list_failed_attempts, id);
}

Products streams_of(Grid& grid, const Request& request) {
  const auto number = request.integer("attempt", 1, INT32_MAX);
  if (!number) return products_of(grid, request);
  const PackDetail pack = named_pack(grid, request);
  for (FailedAttempt& attempt : failed_attempts_of(grid, request, pack)) {
    if (attempt.number == *number) return std::move(attempt.products);
  }
  if (pack.state == PackState::done && pack.attempts == *number) return products_of(grid, request);
  throw not_found("nothing is kept of attempt {} of pack {}", *number, pack.index);
}

std::vector<File> outputs_of(Grid& grid, const Request& request) {
  return grid.readers.ask(store::load_outputs, visible_job(grid, request).id);
}

Response download_named(Grid& grid, const Request& request, const std::vector<File>& files) {
  const std::string& name = request.parameters.at("name");
  const auto file = std::ranges::find(files, name, &File::name);
  if (file == files.end()) throw not_found("there is no file '{}' among the results", name);
  if (!file->path.empty()) throw conflict("'{}' is not on the master, but on a share: {}", name, file->path);
  return download(grid, request, *file);
}

}  // namespace

PackDetail named_pack(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  const std::int64_t index = request.integer("index", 0, INT64_MAX).value();
  const std::optional<int> round = request.integer("round", 1, INT32_MAX);
  auto pack = grid.readers.ask(store::find_pack, job, round, index);
  if (!pack) throw not_found("job {} has no pack {}", job.id, index);
  return std::move(*pack);
}

Response get_packs(Grid& grid, const Request& request) {
  const store::PackQuery query = pack_query(request);
  const Page<PackDetail> page = grid.readers.ask(store::list_packs, visible_job(grid, request), query);
  if (query.with_details) return json_response(page);
  return json_response(Page<PackStatus>{{page.items.begin(), page.items.end()}, page.next});
}

Response get_result_table(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  if (job.app != command_app().name)
    throw bad_input("job {} is one of {}, and only a command's results make a table", job.id, job.app);
  store::PackQuery query = pack_query(request);
  query.with_details = true;
  return json_response(tabulate(grid.blobs, job, grid.readers.ask(store::list_packs, job, query),
                                request.parameter("file").value_or("")));
}

Response get_pack(Grid& grid, const Request& request) { return json_response(named_pack(grid, request)); }

Response get_failed_attempts(Grid& grid, const Request& request) {
  return json_response(Page<FailedAttempt>{failed_attempts_of(grid, request, named_pack(grid, request))});
}

Response get_stdout(Grid& grid, const Request& request) {
  return download(grid, request, {"stdout.txt", streams_of(grid, request).stdout_parts},
                  std::string(plain_text));
}

Response get_stderr(Grid& grid, const Request& request) {
  return download(grid, request, {"stderr.txt", streams_of(grid, request).stderr_parts},
                  std::string(plain_text));
}

Response get_pack_file(Grid& grid, const Request& request) {
  const std::vector<File> files = products_of(grid, request).files;
  const auto file = std::ranges::find(files, request.parameters.at("name"), &File::name);
  const auto is_gone = [&](const Part& part) {
    return part.is_blob() && !grid.readers.ask(store::blob_size, part.sha256, owner_limit(request));
  };
  if (file != files.end() && std::ranges::any_of(file->parts, is_gone))
    throw not_found("'{}' was a working file, and went when its round was over: fetch the job's outputs",
                    file->name);
  return download_named(grid, request, files);
}

Response get_outputs(Grid& grid, const Request& request) {
  return json_response(Page<File>{outputs_of(grid, request)});
}

Response get_output(Grid& grid, const Request& request) {
  return download_named(grid, request, outputs_of(grid, request));
}

}  // namespace traygrid::http
