// Jobs' feeds. A piece's blobs are kept, owned and charged for as those of the job's other inputs are.
#pragma once

#include <map>

#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

void add_feed(Database& database, JobId job, const FeedTerms& terms);
std::optional<FeedStatus> find_feed(Database& database, JobId job);
std::map<JobId, FeedTerms> list_open_feeds(Database& database);

// Throws bad_input if the list of the feed's pieces would grow too long for a lease.
void require_room_in_feed(Database& database, JobId job, std::span<const FeedPiece> pieces);
// `number` must be that of the next piece.
void add_piece(Database& database, JobId job, std::int64_t number, const FeedPiece& piece);
// Throws bad_input if there is no such piece.
FeedPiece load_piece(Database& database, JobId job, std::int64_t number);
void close_feed(Database& database, JobId job, const std::optional<std::string>& failure);

// Tells a plan step of its job's feed, if that has one, and gives it the pieces from `first` on.
void add_feed_to_step(Database& database, Lease& step, std::int64_t first);
// Gives each pack the parts that it reads, in place of its `piece_reads`. Throws bad_input for a piece
// that is not there, and if the packs' lists would be too long.
void look_up_pieces(Database& database, JobId job, std::vector<PackData>& packs);

// Whether the master has lost a blob that all of the job's packs may read.
bool has_lost_input(Database& database, JobId job);

}  // namespace traygrid::store
