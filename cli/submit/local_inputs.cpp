#include "cli/submit/local_inputs.hpp"

#include <algorithm>

#include "cli/submit/hashing.hpp"
#include "cli/submit/send.hpp"
#include "cli/submit/writers.hpp"
#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/execution.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_copied_bytes = 128 << 20;
constexpr std::size_t stamps_per_check = 100;

Error changed(const std::string& path) {
  return bad_input("{} changed while the job ran, so its results may mix two versions: run it again", path);
}

void copy_exactly(const File& file, const fs::path& copy) {
  fs::copy_file(file.path, copy);
  std::uint64_t offset = 0;
  const auto is_copied = [&](const Part& part) {
    return holds_part(copy.string(), std::exchange(offset, offset + part.size), part);
  };
  if (fs::file_size(copy) != size_of(file.parts) || !std::ranges::all_of(file.parts, is_copied))
    throw still_being_written(file.path);
}

}  // namespace

LocalInputs::LocalInputs(Submission& job, const fs::path& folder, const std::stop_token& stop)
    : cpus_(job.needs.cpus) {
  const std::vector<File*> files = local_files_of(job);
  std::map<std::pair<std::uint64_t, std::string>, std::vector<File*>> by_size;
  for (File* file : files) by_size[{fs::file_size(file->path), file->path}].push_back(file);

  std::vector<const std::vector<File*>*> small;
  std::vector<File*> hashed;
  std::vector<const File*> large;
  std::uint64_t bytes = 0;
  for (const auto& [key, uses] : by_size) {
    const auto& [size, path] = key;
    // job.json records an app's hashes, and software goes by them.
    bool needs_hash = execution_of(job).has_rounds() || !job.software.empty();
    bytes += size;
    if (bytes <= most_copied_bytes) {
      small.push_back(&uses);
      needs_hash = true;
    } else {
      const FileStamp stamp = stamp_of(path).value_or(FileStamp());
      const bool suffices = stamp.settled && has_no_writers(path) && times_show_new_writers(path);
      watched_.push_back({.stamp = stamp.text, .stamp_suffices = suffices});
      large.push_back(uses.front());
      needs_hash |= !suffices;
    }
    if (needs_hash) hashed.insert(hashed.end(), uses.begin(), uses.end());
  }
  hash_files(hashed, cpus_, stop);

  for (std::size_t i = 0; i < large.size(); ++i) watched_[i].file = *large[i];
  fs::create_directories(folder);
  for (std::size_t i = 0; i < small.size(); ++i) {
    const fs::path copy = fs::absolute(folder) / std::to_string(i);
    copy_exactly(*small[i]->front(), copy);
    for (File* file : *small[i]) file->path = copy.string();
  }
}

void LocalInputs::check_some() {
  for (std::size_t i = 0; i < std::min(stamps_per_check, watched_.size()); ++i)
    check_stamp(watched_[next_++ % watched_.size()]);
}

void LocalInputs::check_all() const {
  for (const Watched& watched : watched_) {
    check_stamp(watched);
    if (!watched.stamp_suffices && !has_parts(watched.file, cpus_)) throw changed(watched.file.path);
  }
}

void LocalInputs::check_stamp(const Watched& watched) {
  if (stamp_of(watched.file.path).value_or(FileStamp()).text != watched.stamp)
    throw changed(watched.file.path);
}

}  // namespace traygrid::cli
