#include "worker/agent/outbox_folder.hpp"

#include "common/os/disk.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/stored_files.hpp"

namespace traygrid::agent {

namespace fs = std::filesystem;

std::map<AttemptId, std::string> OutboxFolder::load() {
  std::map<AttemptId, std::string> records;
  try {
    restore_folder(folder_);
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
      const AttemptId attempt{parse_integer(path.stem().string()).value_or(0)};
      if (attempt.value > 0 && path == record_file(attempt)) {
        records[attempt] = try_to_read(path).value_or("");  // The core takes an empty one for damaged.
      } else if (path != blob_folder(attempt) || !fs::exists(record_file(attempt))) {
        remove_quietly(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    log::warn("cannot read the outbox: {}", error.what());
  }
  return records;
}

bool OutboxFolder::save(AttemptId attempt, const std::string& record) {
  try {
    restore_folder(folder_);
    write_file(record_file(attempt), record);
    is_failing_ = false;
  } catch (const std::runtime_error& error) {
    if (!std::exchange(is_failing_, true)) log::warn("a result is kept in memory only: {}", error.what());
  }
  return !is_failing_;
}

void OutboxFolder::remove(AttemptId attempt) {
  remove_quietly(record_file(attempt));
  remove_quietly(blob_folder(attempt));
}

}  // namespace traygrid::agent
