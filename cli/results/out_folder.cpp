#include "cli/results/out_folder.hpp"

#include <fmt/format.h>

#include "cli/results/download.hpp"
#include "cli/results/unrecorded.hpp"
#include "cli/terminal/output.hpp"
#include "cli/terminal/progress.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/pause.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* work_name = ".traygrid-fetch";
constexpr const char* lock_name = "lock";
constexpr const char* record_draft_name = "record";

// Some file servers have no locks.
bool is_free(DiskFile& lock) {
  return or_nothing([&] { return lock.try_lock(); }).value_or(true);
}

// The fetch before removes the lock, and its folder, as it ends.
DiskFile lock_work_folder(const fs::path& work, const std::stop_token& stop) {
  if (is_link(work)) remove_entry(work);
  for (int tries = 0; !stop.stop_requested(); ++tries) {
    fs::create_directories(work);
    try {
      DiskFile lock(work / lock_name, DiskFile::Mode::create);
      if (is_free(lock) && fs::exists(lock.path())) return lock;
    } catch (const Error& error) {
      if (fs::exists(work)) throw bad_input("{}", error.what());
    }
    if (tries == 0) say("Waiting for another fetch to {}", work.parent_path().string());
    pause(std::chrono::milliseconds(100), stop);
  }
  throw unavailable("interrupted");
}

// Whether the file system ignores case, or the way in which an accent is encoded.
bool confuses_names(const fs::path& work) {
  std::error_code refused;
  fs::create_directory(work / "\u00e9", refused);
  const bool confuses = fs::exists(work / "LOCK", refused) || fs::exists(work / "e\u0301", refused);
  fs::remove(work / "\u00e9", refused);
  return confuses;
}

}  // namespace

void prepare_out_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder / work_name, error)) {
    std::error_code in_use;
    fs::remove(folder / work_name, in_use);
  }
  if (error) throw bad_input("--out {}: {}", folder.string(), error.message());
}

OutFolder::OutFolder(fs::path folder, bool overwrite, const std::stop_token& stop)
    : folder_(std::move(folder)),
      work_(folder_ / work_name),
      overwrite_(overwrite),
      lock_(lock_work_folder(work_, stop)),
      confuses_names_(confuses_names(work_)),
      replaced_(folder_, overwrite) {
  RecordUpdate::commit(folder_ / record_name, work_ / record_draft_name);
}

OutFolder::~OutFolder() {
  try {
    clear_progress_line();
    if (overwrite_ && replaced_.count() > 0) say("Deleted what was in the way in {}", folder_.string());
    for (const std::string& name : replaced_.names())
      say("Moved what was in the way to {}", (folder_ / name).string());
    record_.reset();
    RecordUpdate::commit(folder_ / record_name, work_ / record_draft_name);
    remove_entry(lock_->path());
    lock_.reset();  // Only now does Windows let the file go.
    std::error_code has_drafts;
    fs::remove(work_, has_drafts);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next fetch does the same.
  }
}

void OutFolder::vacate(std::span<const File> in_use) {
  std::set<fs::path> staying;
  for (const File& file : in_use) {
    if (!file.path.empty()) staying.insert(real_path(file.path));
  }
  for (RecordLines record(folder_ / record_name); const auto pack = record.next();) {
    for (const RecordedFile& file : pack->files) {
      std::error_code absent;
      const fs::path path = folder_ / file.name;
      // What the user has put in a folder stays.
      if (!fs::is_directory(path, absent) || fs::is_empty(path, absent)) take_result(file.name, staying);
    }
  }
  for (const std::string& name : unrecorded_packs(folder_)) take_result(name, staying);
  if (!staying.contains(real_path(folder_ / "job.json"))) {
    for (const std::string& name : unrecorded_outputs(folder_)) take_result(name, staying);
  }
  if (!has_entry(folder_, record_name)) return;
  replaced_.count() > 0 ? replaced_.take(record_name) : remove_entry(folder_ / record_name);
}

void OutFolder::begin(const RecordedJob& job, std::span<const File> outputs, bool seems_ours) {
  const std::optional<RecordedJob> earlier = RecordLines(folder_ / record_name).job();
  if (!(earlier ? earlier->is_same_as(job) : seems_ours)) vacate(outputs);
  on_local_disk([&] { record_.emplace(folder_ / record_name, work_ / record_draft_name, job); });
}

// Only the file system knows which names it takes for the same, so they are tried out there.
ClaimPath OutFolder::new_claims() const {
  if (!confuses_names_) return {};
  empty_folder(work_ / "names");
  return [names = work_ / "names"](const std::string& path) { return fs::create_directory(names / path); };
}

std::vector<File> OutFolder::make_way(std::int64_t pack, std::vector<File> files) {
  std::set<std::string_view> wanted;
  for (const File& file : files) wanted.insert(file.name);
  std::map<std::string, RecordedFile> older;
  for (RecordedFile& old : on_local_disk([&] { return record_->take_old(pack); })) {
    if (wanted.contains(old.name)) {
      older.emplace(std::string(old.name), std::move(old));
    } else if (has_entry(folder_, old.name)) {
      if (!old.name.ends_with('/')) retire(old);
      prune(old.name);
    }
  }
  RecordedPack recorded{pack};
  std::erase_if(files, [&](const File& file) {
    const RecordedFile& fresh = recorded.files.emplace_back(RecordedFile::of(file));
    const fs::path path = folder_ / file.name;
    std::error_code absent;
    if (!file.path.empty() && fs::equivalent(file.path, path, absent)) return true;
    replaced_.clear_way_to(file.name);
    if (file.is_folder() || !has_entry(folder_, file.name)) return false;
    if (fresh.is_at(path)) {
      set_attributes(file, path);
      return true;
    }
    older.contains(file.name) ? retire(older.at(file.name)) : replaced_.take(file.name);
    return false;
  });
  on_local_disk([&] { record_->add(recorded); });
  return files;
}

fs::path OutFolder::draft_of(const std::string& name) const { return work_ / sha256(name).substr(0, 32); }

void OutFolder::remove_drafts() const {
  for (const fs::directory_entry& entry : std::vector(fs::directory_iterator(work_), {})) {
    const fs::path name = entry.path().filename();
    if (name != lock_name && name != record_draft_name) fs::remove_all(entry);
  }
}

void OutFolder::take_result(const std::string& name, const std::set<fs::path>& in_use) {
  if (!has_entry(folder_, name)) return;
  const std::string entry = name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
  if (!in_use.empty()) {
    const fs::path path = real_path(folder_ / entry);
    const auto next = in_use.lower_bound(path);
    if (next != in_use.end() && lies_within(*next, {&path, 1})) return;
  }
  replaced_.take(entry);
  prune(name);
}

void OutFolder::retire(const RecordedFile& old) {
  old.is_at(folder_ / old.name) ? remove_entry(folder_ / old.name) : replaced_.take(old.name);
}

// Removes the folders of `name` as far as they are empty.
void OutFolder::prune(const std::string& name) const {
  std::error_code not_empty;
  for (fs::path rest = fs::path(name).parent_path(); !rest.empty() && !not_empty; rest = rest.parent_path())
    fs::remove(folder_ / rest, not_empty);
}

}  // namespace traygrid::cli
