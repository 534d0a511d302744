// A feed is an input of an app's job that grows, piece by piece, until its client closes it. Pieces are
// numbered from 0.
#pragma once

#include <chrono>
#include <optional>

#include "common/protocol/file.hpp"

namespace traygrid {

inline constexpr std::int64_t max_feed_pieces = 1'000'000;

struct FeedTerms {
  // The master closes a feed whose client has not called for so long.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
};
BOOST_DESCRIBE_STRUCT(FeedTerms, (), (timeout))

struct FeedStatus {
  std::int64_t pieces = 0;
  std::uint64_t bytes = 0;
  bool closed = false;
  std::optional<std::string> failure;  // Why it was cut short.
};
BOOST_DESCRIBE_STRUCT(FeedStatus, (), (pieces, bytes, closed, failure))

// As with a file, `parts` holds the bytes, or only their number if they are read in place from `path`.
struct FeedPiece {
  static constexpr bool sparse = true;

  std::vector<Part> parts;
  std::string path;

  File as_file(std::string name) const { return {.name = std::move(name), .parts = parts, .path = path}; }
};
BOOST_DESCRIBE_STRUCT(FeedPiece, (), (parts, path))

// What a client sends. Without pieces and without `close`, it only says that the client is still there.
struct MorePieces {
  std::optional<std::int64_t> first;  // The number of the first. It tells a repeated request from a new one.
  std::vector<FeedPiece> pieces;
  bool close = false;
  std::optional<std::string> failure;  // It goes with `close`.
};
BOOST_DESCRIBE_STRUCT(MorePieces, (), (first, pieces, close, failure))

// A stretch of a piece that a pack reads. It may pass the piece's end.
struct PieceRead {
  std::int64_t piece = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};
BOOST_DESCRIBE_STRUCT(PieceRead, (), (piece, offset, size))

// A piece as a step gets it. A gap stands for each run of parts that the step does not read.
struct NumberedPiece : FeedPiece {
  std::int64_t number = 0;
};
BOOST_DESCRIBE_STRUCT(NumberedPiece, (FeedPiece), (number))

inline bool is_gap(const Part& part) { return part.size > 0 && !part.is_blob() && part.data.empty(); }

}  // namespace traygrid
