// A command's stdout, whole and in bounded memory: beyond the first megabyte it goes to files of a blob's
// size.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "worker/runner/core/capture.hpp"
#include "worker/runner/core/result_writer.hpp"

namespace traygrid::runner {

inline constexpr std::uint64_t max_stdout_bytes = 1'000'000'000;
inline constexpr std::string_view too_much_stdout =
    "printed more than 1 GB, which is the limit for stdout: have it write to a file, and --collect that";

class Spool {
 public:
  // The folder is made when it is needed.
  explicit Spool(std::filesystem::path folder, std::uint64_t limit_bytes = max_stdout_bytes)
      : folder_(std::move(folder)), room_bytes_(limit_bytes) {}

  // Drops what goes beyond the limit. It never waits: what a full disk refuses stays in memory.
  void append(std::string_view bytes);
  bool has_overflowed() const { return has_overflowed_; }
  // Whether the disk is full. Then give it no more than is unavoidable, until `write_out` has succeeded.
  bool is_stalled() const;
  void write_out();

  // Whoever feeds it has to act when this changes.
  enum class Flow { free, stalled, overflowed };
  Flow flow() const;

  // Holds enough of the end for those who follow the pack.
  const Capture& recent() const { return recent_; }

  // Puts all so far into a checkpoint, or for the last time into a result.
  std::vector<Part> copy_to(ResultWriter& writer) const;
  std::vector<Part> move_to(ResultWriter& writer);

 private:
  std::filesystem::path path_of(std::size_t blob) const { return folder_ / std::to_string(blob); }
  void end_blob();

  std::filesystem::path folder_;
  std::uint64_t room_bytes_;
  bool has_overflowed_ = false;
  Capture recent_{2 * max_stretch_bytes};

  // The stream is these three, in this order.
  std::vector<Part> blobs_;
  std::optional<DiskFile> draft_;
  std::string held_;

  std::uint64_t draft_bytes_ = 0;
  Sha256 draft_hash_;
};

// All that a pack has printed, in this attempt and in those that its checkpoint comes from.
struct Streams {
  Spool output;
  Capture errors;

  std::string last_line() const {
    const std::string complaint = errors.last_line();
    return complaint.empty() ? output.recent().last_line() : complaint;
  }
};

}  // namespace traygrid::runner
