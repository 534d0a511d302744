// A feed is an input that grows, piece by piece, until its client closes it. docs/feeds.md explains it.
#pragma once

#include <cstdint>
#include <string>

namespace tg {

// How far a job's feed had come when a plan step was given out.
struct Feed {
  std::int64_t pieces = 0;  // They are numbered from 0.
  bool is_closed = false;
  std::string failure;  // Why it was cut short. It is empty if the feed is open, or has ended well.
};

// A piece is one of the job's inputs, under this name.
inline std::string piece_name(std::int64_t piece) { return "<piece " + std::to_string(piece) + '>'; }

}  // namespace tg
