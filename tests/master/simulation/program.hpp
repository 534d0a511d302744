// What the simulation's packs compute. A result depends only on its job's name, its place in the job and the
// bytes that it has read, so it is the same on every machine, and one flipped bit in an input changes it.
#pragma once

#include <map>

#include "common/protocol/work.hpp"

namespace traygrid::simulation {

using Blobs = std::map<std::string, std::string>;  // Each blob's bytes, under its name.

struct Output {
  Result result;
  Blobs blobs;
};

// Puts `bytes` among `blobs`.
Part store_blob(const std::string& bytes, Blobs& blobs);

// A piece has two blobs, and its pack reads the second.
FeedPiece piece_of(JobId job, std::int64_t number, Blobs& blobs);
// What a job with a feed makes of that piece.
File output_of_piece(const NumberedPiece& piece, const std::string& wrong_bytes, Blobs& blobs);

std::vector<Part> blobs_read_by(const JobBrief& job, const Lease& lease);

// `wrong_bytes` holds whatever the pack has read in place of its inputs. The attempt's number goes to stderr.
Output compute(const JobBrief& job, const Lease& lease, const std::string& wrong_bytes = {});

// What a command leaves when it is told to save its state.
Output save_state(const Lease& lease);

}  // namespace traygrid::simulation
