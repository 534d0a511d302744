#include "worker/runner/command/pack_folders.hpp"

#include <algorithm>
#include <array>

#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/tree.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr const char* work_name = "work";
constexpr const char* home_name = "home";
constexpr const char* temporary_name = "tmp";
constexpr std::array own_names{work_name, home_name, temporary_name};

}  // namespace

PackFolders::PackFolders(const Setup& setup)
    : scratch_(setup.scratch_folder),
      short_scratch_(setup.shortcut.empty() ? setup.scratch_folder : setup.shortcut),
      work_(scratch_ / work_name),
      results_name_(setup.result_folder().filename().string()) {}

fs::path PackFolders::home() const { return short_scratch_ / home_name; }

fs::path PackFolders::temporary() const { return short_scratch_ / temporary_name; }

void PackFolders::prepare() {
  for (const char* name : own_names) fs::create_directories(scratch_ / name);
  if (!reused_.empty()) return;
  reused_.push_back({scratch_, {work_name, home_name, temporary_name, results_name_}});
  for (const char* name : own_names) reused_.push_back({scratch_ / name});
  for (const auto& [path, kept] : sandbox::temporary_folders()) reused_.push_back({path, kept});
  for (Reused& folder : reused_) folder.attributes = attributes_of(folder.path);
}

bool PackFolders::clear() {
  try {
    return std::ranges::all_of(reused_, &Reused::clear) && !sandbox::holds_ipc_objects();
  } catch (const fs::filesystem_error& error) {
    log::warn("cannot clear a pack's files away: {}", error.what());
    return false;
  }
}

// A removal changes the stamp, so one that lasts shows that there was nothing to remove.
bool PackFolders::Reused::clear() {
  const auto stamp = folders_have_stamps ? stamp_of(path) : std::nullopt;
  if (stamp && stamp->text == clean_stamp) return true;
  if (attributes_of(path) != attributes) return false;
  remove_contents(path, kept);
  clean_stamp = stamp && stamp->settled ? stamp->text : "";
  return true;
}

}  // namespace traygrid::runner
