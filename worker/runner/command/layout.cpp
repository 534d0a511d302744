#include "worker/runner/command/layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/file_times.hpp"
#include "common/os/storable.hpp"
#include "common/protocol/shares.hpp"
#include "worker/runner/command/saved_streams.hpp"
#include "worker/runner/core/grid_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// A file of the checkpoint takes the place of an input of its name.
std::vector<File> files_of(const Setup& setup, const Task& task) {
  const std::span<const File> saved = own_files_of(task.lease.checkpoint);
  std::vector<File> files(saved.begin(), saved.end());
  std::set<std::string_view> restored;
  for (const File& file : saved) restored.insert(file.name);
  for_each_input(setup, task, [&](const File& input) {
    if (!restored.contains(input.name)) files.push_back(input);
  });
  return files;
}

// INT64_MAX if it is unknown.
std::int64_t time_of(const File& file) {
  const std::int64_t time =
      file.modified_us == 0 && !file.path.empty() ? modified_us_of(file.path) : file.modified_us;
  return time == 0 ? INT64_MAX : time;
}

}  // namespace

// A copy, so that a program which changes its input harms neither the cache nor the original, unless the job
// has asked for the file to be read in place and the system has links.
bool place(const File& input, const fs::path& folder, const Setup& setup) {
  const fs::path path = folder / input.name;
  fs::create_directories(path.parent_path());
  if (input.is_folder()) return true;
  const std::unique_ptr<Source> source = open_grid_file(input, setup);
  if (covers(setup.job.needs.shares, {input.path})) {
    std::error_code no_links;
    fs::create_symlink(input.path, path, no_links);
    if (!no_links) return false;
  }
  DiskFile copy(path, DiskFile::Mode::create);
  std::uint64_t size = 0;
  for_each_piece(*source, 0, source->size(), [&](std::string_view piece) {
    copy.write_at(std::exchange(size, size + piece.size()), piece);
  });
  if (input.executable) make_executable(path);
  return true;
}

void for_each_input(const Setup& setup, const Task& task, const std::function<void(const File&)>& visit) {
  std::ranges::for_each(setup.job.inputs, visit);
  std::ranges::for_each(task.lease.data.files, visit);
}

void lay_out(const fs::path& folder, const Setup& setup, const Task& task) {
  const std::vector<File> files = files_of(setup, task);
  if (files.empty()) return;
  try {
    check_storable(files);
  } catch (const Error& error) {
    if (setup.job.needs.os.empty()) throw unavailable("{}", error.what());  // Another system may store them.
    throw;
  }
  std::map<std::int64_t, std::vector<const File*>, std::greater<>> newest_first;
  for (const File& file : files) {
    if (place(file, folder, setup)) newest_first[time_of(file)].push_back(&file);
  }
  // The folder has just been written to, so it shows the clock that will date the pack's own files.
  std::int64_t later_us = modified_us_of(folder);
  for (const auto& [time_us, copies] : newest_first) {
    later_us = std::min(time_us, later_us - 1);
    for (const File* file : copies) set_modified_us(folder / file->name, later_us);
  }
}

}  // namespace traygrid::runner
