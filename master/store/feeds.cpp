#include "master/store/feeds.hpp"

#include <algorithm>
#include <utility>

#include "common/text/quantities.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"

namespace traygrid::store {
namespace {

// A plan step's lease may list all pieces, and one reply may have all of a round's leases.
constexpr std::uint64_t max_feed_list_bytes = 128 << 20;
constexpr std::uint64_t max_round_list_bytes = 2 * max_feed_list_bytes;

FeedPiece with_gaps(const FeedPiece& whole, const std::vector<PieceRead>& reads) {
  if (!whole.path.empty()) return whole;
  std::vector<Part> parts;
  std::uint64_t end = 0;
  for (const Part& part : whole.parts) {
    const std::uint64_t start = std::exchange(end, end + part.size);
    const auto touches = [&](const PieceRead& read) {
      return read.offset < end && read.size > start - std::min(start, read.offset);
    };
    if (std::ranges::any_of(reads, touches)) {
      parts.push_back(part);
    } else if (!parts.empty() && is_gap(parts.back())) {
      parts.back().size += part.size;
    } else {
      parts.push_back({.size = part.size});
    }
  }
  return {std::move(parts)};
}

}  // namespace

void add_feed(Database& database, JobId job, const FeedTerms& terms) {
  database.run("INSERT INTO feeds VALUES (?, ?, 0, 0, 0, NULL, 0)", job, terms.timeout);
}

std::optional<FeedStatus> find_feed(Database& database, JobId job) {
  return database.query("SELECT pieces, bytes, closed, failure FROM feeds WHERE job = ?", job)
      .first(&FeedStatus::pieces, &FeedStatus::bytes, &FeedStatus::closed, &FeedStatus::failure);
}

std::map<JobId, FeedTerms> list_open_feeds(Database& database) {
  return database.query("SELECT job, timeout_ms FROM feeds WHERE closed = 0")
      .by_key<JobId>(&FeedTerms::timeout);
}

void require_room_in_feed(Database& database, JobId job, std::span<const FeedPiece> pieces) {
  auto bytes = database.one<std::uint64_t>("SELECT list_bytes FROM feeds WHERE job = ?", job).value();
  for (const FeedPiece& piece : pieces) bytes += to_json(piece).size();
  if (bytes <= max_feed_list_bytes) return;
  throw bad_input(
      "the list of a feed's parts, with the bytes of those that are inline, can take {} at most: "
      "send fewer and larger parts",
      format_size(max_feed_list_bytes));
}

void add_piece(Database& database, JobId job, std::int64_t number, const FeedPiece& piece) {
  const CheckedJson record(piece);
  database.run("INSERT INTO feed_pieces VALUES (?, ?, ?, ?)", job, number, record.text, record.checksum);
  database.run(
      "UPDATE feeds SET pieces = pieces + 1, bytes = bytes + ?, list_bytes = list_bytes + ? WHERE job = ?",
      size_of(piece.parts), record.text.size(), job);
  const std::vector<File> files{piece.as_file("")};
  claim_shared_inputs(database, job, files);
  for (const Part& blob : blobs_of(files)) {
    database.run(
        "DELETE FROM promises WHERE id = (SELECT min(promises.id) FROM promises JOIN jobs USING (owner)"
        "  WHERE sha256 = ? AND jobs.id = ?)",
        blob.sha256, job);
  }
}

FeedPiece load_piece(Database& database, JobId job, std::int64_t number) {
  auto piece = first_checked<FeedPiece>(
      database.query("SELECT data, checksum FROM feed_pieces WHERE job = ? AND piece = ?", job, number),
      {DamagedRecord::Kind::piece, job, 1, number});
  if (!piece) throw bad_input("job {} has no piece {}", job, number);
  return std::move(*piece);
}

void close_feed(Database& database, JobId job, const std::optional<std::string>& failure) {
  database.run("UPDATE feeds SET closed = 1, failure = ? WHERE job = ?", failure, job);
}

void add_feed_to_step(Database& database, Lease& step, std::int64_t first) {
  step.plan->feed = find_feed(database, step.job);
  if (!step.plan->feed) return;
  for (Rows rows = database.query(
           "SELECT piece, data, checksum FROM feed_pieces WHERE job = ? AND piece >= ? ORDER BY piece",
           step.job, first);
       rows.next();) {
    const auto number = rows.take<std::int64_t>();
    step.data.pieces.push_back(
        {take_checked<FeedPiece>(rows, {DamagedRecord::Kind::piece, step.job, 1, number}), number});
  }
}

void look_up_pieces(Database& database, JobId job, std::vector<PackData>& packs) {
  std::map<std::int64_t, FeedPiece> loaded;
  std::uint64_t list_bytes = 0;
  for (PackData& pack : packs) {
    std::map<std::int64_t, std::vector<PieceRead>> reads;
    for (const PieceRead& read : std::exchange(pack.piece_reads, {})) reads[read.piece].push_back(read);
    pack.pieces.clear();
    for (const auto& [number, of_piece] : reads) {
      const auto [whole, is_new] = loaded.try_emplace(number);
      if (is_new) whole->second = load_piece(database, job, number);
      pack.pieces.push_back({with_gaps(whole->second, of_piece), number});
      list_bytes += to_json(pack.pieces.back()).size();
      if (list_bytes > max_round_list_bytes)
        throw bad_input("the lists of the parts that its packs read take more than {}",
                        format_size(max_round_list_bytes));
    }
  }
}

bool has_lost_input(Database& database, JobId job) {
  return database.has_rows(
      "SELECT 1 FROM blobs INDEXED BY lost_blobs WHERE lost = 1 AND EXISTS (SELECT 1 FROM job_blobs"
      "  WHERE job = ? AND job_blobs.sha256 = blobs.sha256 AND for_all_packs = 1) LIMIT 1",
      job);
}

}  // namespace traygrid::store
