#include "worker/runner/command/checkpoint_files.hpp"

#include <algorithm>
#include <climits>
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
                           const std::map<std::string, Writers>& open) {
  ++looks_;
  std::map<std::string, Sighting> earlier = std::exchange(files_, {});
  for (const std::string& name : names) {
    std::error_code gone;
    const fs::path path = folder / name;
    const std::uint64_t size = fs::file_size(path, gone);
    const auto stamp = stamp_of(path);
    if (gone || !stamp) continue;

    const Sighting& before = earlier[name];
    Sighting& file = files_[name] = before;
    if (!open.contains(name) && !before.writers && before.stamp == stamp->text) continue;
    const bool has_grown = before.since > 0 && bytes_before(path, before.size) == before.last_bytes;
    file = {stamp->text, looks_, std::nullopt, size, bytes_before(path, size), before.was_finished};
    if (open.contains(name)) {
      file.writers = open.at(name);
      if (before.writers && has_grown) file.since = before.since;
    } else if (!open_at_signal_.contains(name)) {
      last_change_ = looks_;
      const bool appended = has_grown && (before.writers ? before.writers->only_append : size > before.size);
      if (!appended) last_writing_ = looks_;
      file.was_finished |= !appended && looks_ > 1;
    }
  }
}

std::set<std::string> CheckpointFiles::names() const {
  std::set<std::string> names;
  for (const auto& [name, file] : files_) names.insert(name);
  return names;
}

bool CheckpointFiles::are_whole() const {
  return !files_.empty() && doubtful_until_ < std::max(last_writing_, 1) && !half_written();
}

std::optional<std::string> CheckpointFiles::half_written() const {
  const auto found =
      std::ranges::find_if(files_, [&](const auto& file) { return is_half_written(file.second); });
  return found == files_.end() ? std::nullopt : std::optional(found->first);
}

bool CheckpointFiles::are_being_written() const {
  return std::ranges::any_of(files_, [&](const auto& file) {
    return is_half_written(file.second) && looks_ - file.second.since < looks_worth_waiting;
  });
}

std::string CheckpointFiles::state() const {
  std::string closed;
  std::string logs;
  for (const auto& [name, file] : files_) (file.writers ? logs : closed) += name + '\n' + file.stamp + '\n';
  return closed.empty() ? logs : closed;
}

void CheckpointFiles::note_signal() {
  for (const auto& [name, file] : files_) {
    if (file.writers) open_at_signal_.insert(name);
    if (!is_half_written(file)) continue;
    const bool may_be_log = file.writers->outlive_request_to_end && !file.was_finished;
    doubtful_until_ = std::max(doubtful_until_, may_be_log ? looks_ : INT_MAX);
  }
}

bool CheckpointFiles::is_half_written(const Sighting& file) const {
  return file.writers && !file.writers->only_append && (file.was_finished || file.since >= last_writing_);
}

}  // namespace traygrid::runner
