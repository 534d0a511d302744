// Files that are read and written in place, on folders that several machines share.
#pragma once

#include <algorithm>
#include <chrono>

#include "common/protocol/file.hpp"
#include "common/protocol/ids.hpp"

namespace traygrid {

// The one spelling of a folder that was typed. Links stay as they are.
inline std::string share_name(const std::filesystem::path& folder) {
  return (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().generic_string();
}

// By their names alone, for the machine that asks may see neither.
inline bool is_named_under(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder) ||
      (std::string(path) + '/').find("/../") != std::string::npos)
    return false;
  return path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/';
}

inline bool covers(std::span<const Share> shares, const Share& wanted) {
  return std::ranges::any_of(shares, [&](const Share& share) {
    return is_named_under(wanted.path, share.path) && (share.writable || !wanted.writable);
  });
}

// As in File::modified_at. Whole seconds are what all file servers and their clients agree on.
inline std::int64_t modification_time(const std::filesystem::path& path) {
  const auto time = std::chrono::file_clock::to_sys(std::filesystem::last_write_time(path));
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

// Within a job's output folder.
inline std::string working_folder_name(JobId job) { return ".traygrid-job-" + std::to_string(job.value); }

// A file of this name in an output folder says that it lies on a local disk, and serves a private grid: no
// pack runs twice at once, and nothing need outlive a crash of the machine.
inline constexpr const char* private_folder_mark = ".traygrid-private";

}  // namespace traygrid
