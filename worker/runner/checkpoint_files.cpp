#include "worker/runner/checkpoint_files.hpp"

#include <algorithm>
#include <fstream>

#include "common/os/disk.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t sampled_bytes = 4096;
constexpr int looks_worth_waiting = 2;

std::string bytes_before(const fs::path& path, std::uint64_t end) {
  std::string bytes(std::min(end, sampled_bytes), '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(end - bytes.size())).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return bytes;
}

}  // namespace

void CheckpointFiles::look(const fs::path& folder, const std::set<std::string>& names,
                           const std::map<fs::path, bool>& open) {
  ++looks_;
  std::map<std::string, Sighting> earlier = std::exchange(files_, {});
  for (const std::string& name : names) {
    std::error_code gone;
    const fs::path path = fs::canonical(folder / name, gone);
    const std::uint64_t size = fs::file_size(path, gone);
    const auto stamp = stamp_of(path);
    if (gone || !stamp) continue;

    const Sighting& before = earlier[name];
    Sighting& file = files_[name] = {stamp->text, looks_, open.contains(path)};
    if (file.open) {
      file.appends = open.at(path);
      file.size = size;
      file.last_bytes = bytes_before(path, size);
      if (before.open && bytes_before(path, before.size) == before.last_bytes) file.since = before.since;
    } else if (!before.open && before.stamp == file.stamp) {
      file.since = before.since;
    } else if (!open_at_signal_.contains(name)) {
      last_change_ = looks_;
    }
  }
}

std::set<std::string> CheckpointFiles::names() const {
  std::set<std::string> names;
  for (const auto& [name, file] : files_) names.insert(name);
  return names;
}

bool CheckpointFiles::are_whole() const {
  return !files_.empty() && doubtful_since_ < std::max(last_change_, 1) &&
         std::ranges::none_of(files_, [&](const auto& file) { return is_half_written(file.second); });
}

bool CheckpointFiles::are_being_written() const {
  return std::ranges::any_of(files_, [&](const auto& file) {
    return is_half_written(file.second) && looks_ - file.second.since < looks_worth_waiting;
  });
}

std::string CheckpointFiles::state() const {
  std::string closed;
  std::string logs;
  for (const auto& [name, file] : files_) (file.open ? logs : closed) += name + '\n' + file.stamp + '\n';
  return closed.empty() ? logs : closed;
}

void CheckpointFiles::note_signal() {
  for (const auto& [name, file] : files_) {
    if (file.open) open_at_signal_.insert(name);
    if (is_half_written(file)) doubtful_since_ = looks_;
  }
}

bool CheckpointFiles::is_half_written(const Sighting& file) const {
  return file.open && !file.appends && file.since >= last_change_;
}

}  // namespace traygrid::runner
