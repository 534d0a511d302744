// A job's feed: its client adds pieces, says that it is still there, and closes it.

#include <algorithm>

#include "common/base/field.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/http/routes.hpp"
#include "master/store/leases.hpp"

namespace traygrid::http {
namespace {

constexpr std::size_t max_parts_of_piece = 10'000;
constexpr std::uint64_t max_piece_bytes = std::uint64_t{1} << 40;
constexpr std::size_t max_feed_failure_bytes = 2000;

// Pieces are held to the rules for a job's other inputs. Returns how many of their bytes are inline.
std::uint64_t check_pieces(Grid& grid, JobId id, const std::vector<FeedPiece>& pieces) {
  Submission job;
  for (const FeedPiece& piece : pieces) {
    if (piece.parts.size() > max_parts_of_piece)
      throw bad_input("a piece has {} parts at most", max_parts_of_piece);
    if (size_of(piece.parts) > max_piece_bytes)
      throw bad_input("a piece has {} at most", format_size(max_piece_bytes));
    if (!piece.path.empty() && piece.parts.empty())
      throw bad_input("a piece in place needs a part with its size");
    job.inputs.push_back(piece.as_file(fmt::format("pieces[{}]", job.inputs.size())));
  }
  check_files(job.inputs);
  if (std::ranges::any_of(pieces, [](const FeedPiece& piece) { return !piece.path.empty(); })) {
    job.needs = grid.readers.ask(store::load_brief, id).needs;
    require_shared(job, grid.shares);
  }
  return inline_bytes_of(job);
}

// It becomes a warning, which terminals show.
std::string checked_failure(const MorePieces& more) {
  if (!more.close) throw bad_input("a failure is the reason for closing, so it goes with \"close\": true");
  if (more.failure->empty() || more.failure->size() > max_feed_failure_bytes)
    throw bad_input("a failure takes 1 to {} bytes; leave it out if all went well", max_feed_failure_bytes);
  return printable(*more.failure);
}

}  // namespace

Response post_feed(Grid& grid, const Request& request) {
  const JobStatus job = visible_job(grid, request);
  if (job.owner != request.caller.name) throw forbidden("only a job's owner may feed it");
  auto more = from_json<MorePieces>(request.body, json::Unknown::refuse);
  if (more.first ? *more.first < 0 : !more.pieces.empty())
    throw bad_input("first must give the number of the first piece, from 0").in_field("first");
  if (more.failure) check_field("failure", [&] { more.failure = checked_failure(more); });
  const auto inline_bytes = check_field("pieces", [&] { return check_pieces(grid, job.id, more.pieces); });
  const bool has_new_pieces =
      job.feed && !more.pieces.empty() && *more.first > job.feed->pieces - std::ssize(more.pieces);
  if (grid.quota_bytes && has_new_pieces) require_within_quota(grid, request, inline_bytes);
  return json_response(grid.coordinator.call(&CoordinatorCore::feed, job.id, more, owner_limit(request)));
}

}  // namespace traygrid::http
