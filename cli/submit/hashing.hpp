// Cuts local files into blobs. What it finds is cached under each file's stamp, but only where no change can
// leave the stamp as it is.
#pragma once

#include <optional>
#include <stop_token>

#include "common/base/error.hpp"
#include "common/protocol/file.hpp"

namespace traygrid::cli {

// Trouble with the local disk is not the master's, so it must not be reported as `unavailable`.
auto on_local_disk(auto action) {
  try {
    return action();
  } catch (const Error& error) {
    throw bad_input("{}", error.what());
  }
}

// Fills in the parts of each file from its `path`, on at most `cpus` threads if that is given, and brings a
// modification time up to date. The parts are all of one version: a file that changes meanwhile is refused.
void hash_files(const std::vector<File*>& files, std::optional<int> cpus, const std::stop_token& stop);
Error still_being_written(const std::string& path);

// Whether the file at its `path` has its parts, which are blobs.
bool has_parts(const File& file, std::optional<int> cpus);
// Whether a local file can be read, and has these bytes at `offset`.
bool holds_part(const std::string& path, std::uint64_t offset, const Part& part);

// The bytes at `offset` of a local file. Throws bad_input if there are fewer.
std::string read_range(const std::string& path, std::uint64_t offset, std::uint64_t size);

}  // namespace traygrid::cli
