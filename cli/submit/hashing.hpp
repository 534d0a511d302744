// Cuts local files into blobs. What it finds is cached under each file's stamp, so an unchanged file is not
// read again.
#pragma once

#include <optional>
#include <stop_token>

#include "common/protocol/file.hpp"

namespace traygrid::cli {

// Fills in the parts of each file from its `path`, on at most `cpus` threads if that is given.
void hash_files(const std::vector<File*>& files, std::optional<int> cpus, const std::stop_token& stop);

// The bytes at `offset` of a local file. Throws bad_input if there are fewer.
std::string read_range(const std::string& path, std::uint64_t offset, std::uint64_t size);
std::string hash_range(const std::string& path, std::uint64_t offset, std::uint64_t size);

}  // namespace traygrid::cli
