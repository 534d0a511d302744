// The coordinator's part in feeds: what their clients send, and what follows when one falls silent.
#include <algorithm>

#include "common/text/quantities.hpp"
#include "master/coordinator/core.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/store/feeds.hpp"
#include "master/store/retention.hpp"

namespace traygrid {
namespace {

Error feed_conflict(JobId job, const std::string& problem) {
  return conflict("the feed of job {} {}", job, problem);
}

// Those that the feed has already must be the same, or one of two writers would lose its data unawares.
std::span<const FeedPiece> new_pieces_of(store::Database& database, JobId job, const FeedStatus& feed,
                                         const MorePieces& more) {
  std::span pieces(more.pieces);
  std::int64_t number = more.first.value_or(feed.pieces);
  for (; number < feed.pieces && !pieces.empty(); ++number, pieces = pieces.subspan(1)) {
    if (to_json(store::load_piece(database, job, number)) != to_json(pieces.front()))
      throw feed_conflict(job, fmt::format("has another piece {} already: it takes one writer", number));
  }
  if (number > feed.pieces || (number < feed.pieces && more.close))
    throw feed_conflict(job, fmt::format("goes on with piece {}, not {}", feed.pieces, number));
  if (feed.pieces + std::ssize(pieces) > max_feed_pieces)
    throw bad_input("a feed can have {} pieces at most: send larger ones", max_feed_pieces);
  store::require_room_in_feed(database, job, pieces);
  return pieces;
}

// An app may finish before its feed is closed, which is no reason to trouble a client that only calls.
void require_wanted(JobId job, JobState state, bool adds_pieces, bool closes) {
  if (state == JobState::done ? adds_pieces : has_ended(state) && (adds_pieces || !closes)) {
    throw feed_conflict(
        job, fmt::format("takes no more, for the job {}", state == JobState::done     ? "is done"
                                                          : state == JobState::failed ? "has failed"
                                                                                      : "was cancelled"));
  }
}

}  // namespace

FeedStatus CoordinatorCore::feed(JobId job, const MorePieces& more,
                                 const std::optional<std::string>& blob_owner) {
  if (store::has_gone(database_, job)) throw not_found("there is no job {}", job);
  const std::optional<FeedStatus> before = store::find_feed(database_, job);
  if (!before) throw conflict("job {} was submitted without a feed", job);
  const auto pieces = new_pieces_of(database_, job, *before, more);
  const bool is_repeated = pieces.empty() && (more.close ? before->closed && before->failure == more.failure
                                                         : !more.pieces.empty());
  if (is_repeated) return *before;
  if (before->closed)
    throw feed_conflict(job, before->failure ? "was closed: " + *before->failure : "is closed");
  require_wanted(job, store::state_of(database_, job).value(), !pieces.empty(), more.close);
  for (std::int64_t number = before->pieces; const FeedPiece& piece : pieces)
    require_blobs(database_, piece.as_file(fmt::format("piece {}", number++)), blob_owner);

  open_feeds_.at(job).last_call = now_;
  for (std::int64_t number = before->pieces; const FeedPiece& piece : pieces)
    store::add_piece(database_, job, number++, piece);
  if (more.close) {
    store::close_feed(database_, job, more.failure);
    open_feeds_.erase(job);
  }
  if (!pieces.empty() || more.close) apply(scheduler_->on_news(job));
  return store::find_feed(database_, job).value();
}

void CoordinatorCore::close_silent_feeds() {
  const auto is_silent = [&](const auto& feed) {
    return now_ - feed.second.last_call > feed.second.terms.timeout;
  };
  for (;;) {
    const auto silent = std::ranges::find_if(open_feeds_, is_silent);
    if (silent == open_feeds_.end()) return;
    const auto [job, feed] = *silent;
    open_feeds_.erase(silent);
    store::close_feed(database_, job, "its client fell silent for " + format_duration(feed.terms.timeout));
    apply(scheduler_->on_news(job));
  }
}

}  // namespace traygrid
