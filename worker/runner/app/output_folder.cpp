#include "worker/runner/app/output_folder.hpp"

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/os/file_times.hpp"
#include "common/os/storable.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/shares.hpp"
#include "common/results/replaced_folder.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/app/joint_file.hpp"
#include "worker/runner/app/whole_drafts.hpp"
#include "worker/runner/core/grid_files.hpp"
#include "worker/sandbox/account.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr const char* conclusion_name = "outputs.json";
constexpr const char* drafts_name = "drafts";
constexpr std::size_t large_write_bytes = 4 << 20;

// Some file servers have no permissions to set.
void take_after_parent(const fs::path& path) {
  constexpr fs::perms running = fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;
  const fs::perms model = fs::status(path.parent_path()).permissions();
  const fs::perms wanted = fs::is_directory(path) ? (model & ~fs::perms::sticky_bit) | fs::perms::owner_all
                                                  : (model & fs::perms::all & ~running);
  std::error_code ignored;
  fs::permissions(path, wanted | fs::perms::owner_read | fs::perms::owner_write, ignored);
}

void make_folder(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  make_folder(folder.parent_path());
  std::error_code error;
  if (fs::create_directory(folder, error)) take_after_parent(folder);
  if (error)
    throw unavailable("this worker cannot write to {}: {}", folder.parent_path().string(), error.message());
}

// Where a share is not mounted there is an empty folder, or none.
bool is_surely_mounted(const fs::path& folder, const Setup& setup) {
  const auto holds_it = [&](const std::string& share) {
    return is_named_under(folder.generic_string(), share);
  };
  return std::ranges::any_of(setup.shares, holds_it) && fs::is_directory(folder) && !fs::is_empty(folder);
}

// Gives a working file a second name in its folder, unless it has one already: outputs share no bytes.
bool link_working_file(const File& part, const fs::path& link) {
  const fs::path file = part.path;
  std::error_code error;
  if (file.parent_path() != link.parent_path() || !fs::is_regular_file(fs::symlink_status(file, error)) ||
      fs::hard_link_count(file, error) != 1 || fs::file_size(file, error) != size_of(part.parts))
    return false;
  fs::create_hard_link(file, link, error);
  return !error;
}

// A child's folder lies in its parent's.
bool is_private(const fs::path& folder) {
  std::error_code unseen;
  return fs::exists(folder / private_folder_mark) ||
         fs::exists(folder.parent_path() / private_folder_mark, unseen);
}

class SharedFiles final : public StepFiles {
 public:
  SharedFiles(fs::path folder, std::string prefix, bool durable, int threads = 1)
      : folder_(std::move(folder)), prefix_(std::move(prefix)), durable_(durable), threads_(threads) {}

  void append(const std::string& name, std::span<const std::byte> bytes) override {
    if (!files_.contains(name)) {
      const fs::path path = folder_ / fmt::format("{}-{}", prefix_, ++made_);
      files_.emplace(name, Open{DiskFile(path, DiskFile::Mode::create)});
      take_after_parent(path);
    }
    auto& [file, size] = files_.at(name);
    const std::uint64_t offset = std::exchange(size, size + bytes.size());
    if (threads_ > 1 && bytes.size() >= large_write_bytes && lies_in_memory(file.path()))
      return write_into(file.path(), offset, bytes, threads_);
    file.write_at(offset, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  std::vector<File> finish_all() override {
    std::vector<File> files;
    for (auto& [name, open] : std::exchange(files_, {})) {
      if (durable_) open.file.sync();
      files.push_back({.name = name, .parts = {{.size = open.size}}, .path = open.file.path().string()});
    }
    if (durable_) DiskFile(folder_, DiskFile::Mode::read).sync();
    return files;
  }

 private:
  struct Open {
    DiskFile file;
    std::uint64_t size = 0;
  };

  fs::path folder_;
  std::string prefix_;
  bool durable_;
  int threads_;
  int made_ = 0;
  std::map<std::string, Open> files_;
};

}  // namespace

OutputFolder::OutputFolder(const Setup& setup)
    : setup_(setup),
      folder_(setup.job.output_folder),
      work_(folder_ / working_folder_name(setup.job.id)),
      private_(is_private(folder_)) {
  if (!fs::is_directory(folder_) && !is_surely_mounted(folder_.parent_path(), setup)) {
    throw unavailable("this worker sees no folder {}: is its share mounted? If so, make the folder",
                      folder_.string());
  }
  sandbox::create_files_like(fs::is_directory(folder_) ? folder_ : folder_.parent_path());
  make_folder(work_);
}

// Replicas' results are read to be compared, and so need files of their own.
bool OutputFolder::uses_drafts() const {
  return setup_.job.replicas == 1 && (private_ || keeps_joint_writes(work_ / drafts_name));
}

std::unique_ptr<StepFiles> OutputFolder::files_for(AttemptId attempt) const {
  auto files =
      std::make_unique<SharedFiles>(work_, std::to_string(attempt.value), !private_, setup_.seat.threads);
  if (!uses_drafts()) return files;
  make_folder(work_ / drafts_name);
  return with_whole_drafts(std::move(files),
                           {work_ / drafts_name, !private_, setup_.seat.threads, take_after_parent});
}

File OutputFolder::publish(const std::string& name, const std::vector<File>& parts, AttemptId attempt) const {
  check_storable(std::vector<File>{{name}});
  const fs::path path = folder_ / name;
  const fs::path draft = join(parts, fmt::format("{}-output", attempt));
  if (!private_) make_way(name, draft);
  move_into_place(draft, path);
  return {.name = name,
          .parts = {{.size = fs::file_size(path)}},
          .path = path.string(),
          .modified_at = modification_time(path)};
}

fs::path OutputFolder::join(const std::vector<File>& parts, const std::string& prefix) const {
  if (const auto draft = uses_drafts() ? complete_draft(parts, setup_) : std::nullopt) {
    if (!private_) sync_joint_file(*draft);
    std::error_code error;
    fs::create_hard_link(*draft, work_ / prefix, error);  // The draft stays, in case this step runs again.
    if (!error) return work_ / prefix;
  }
  if (parts.size() == 1 && link_working_file(parts.front(), work_ / prefix)) return work_ / prefix;
  // Of all made files, only a child's outputs have a time. They are on disk, and need take no more room.
  if (parts.size() == 1 && parts.front().modified_at != 0) {
    require_unchanged(parts.front());
    std::error_code error;
    fs::create_hard_link(parts.front().path, work_ / prefix, error);
    if (!error) return work_ / prefix;
  }
  SharedFiles copy(work_, prefix, !private_);
  copy.append(prefix, {});
  for (const File& part : parts) append_part(part, setup_, prefix, copy);
  return copy.finish_all().front().path;
}

// A note has the time of what the job last published under the name. Any other file there is the user's.
void OutputFolder::make_way(const std::string& name, const fs::path& draft) const {
  const fs::path last_replaced = work_ / replaced_note;
  const fs::path note = last_replaced.parent_path() / sha256(name);
  const auto time_of = [](const fs::path& path) { return std::to_string(modified_us_of(path)); };
  const auto write_note = [&](const fs::path& path, const std::string& text) {
    write_file(path, text);
    take_after_parent(path);
  };
  make_folder(note.parent_path());
  ReplacedFolder replaced(folder_, false);
  if (fs::exists(last_replaced)) replaced.resume(read_file(last_replaced));
  replaced.clear_way_to(name);
  if (has_entry(folder_, name) && !(fs::exists(note) && read_file(note) == time_of(folder_ / name)))
    replaced.take(name);
  if (replaced.count() > 0) {
    write_note(last_replaced, replaced.names().back());
    fs::path made = folder_;
    for (const fs::path& step : (fs::path(replaced.names().back()) / name).parent_path()) {
      made /= step;
      if (fs::is_directory(fs::symlink_status(made)))
        take_after_parent(made);
      else
        break;
    }
  }
  write_note(note, time_of(draft));
}

void OutputFolder::move_into_place(const fs::path& draft, const fs::path& path) const {
  make_folder(path.parent_path());
  rename_entry(draft, path);
  fs::remove(draft);  // Renaming does nothing where both are links to one file.
  if (!private_) DiskFile(path.parent_path(), DiskFile::Mode::read).sync();
}

// A step that wakes after its lease has lapsed must not remove the work of those that came after it.
void OutputFolder::sweep(const std::vector<File>& needed, AttemptId before) const {
  std::set<fs::path> kept;
  for (const File& file : needed) kept.insert(file.path);
  for (const fs::directory_entry& entry : std::vector(fs::directory_iterator(work_), {})) {
    std::error_code left_for_later;
    const std::string name = entry.path().filename().string();
    const std::int64_t maker = parse_integer(name.substr(0, name.find('-'))).value_or(0);
    if (!entry.is_directory(left_for_later) && !kept.contains(entry) && maker < before.value)
      fs::remove(entry, left_for_later);
  }
}

void OutputFolder::conclude(const PlanOutput& plan) const {
  SharedFiles draft(work_, "conclusion", !private_);
  const std::string text = to_json(plan);
  draft.append(conclusion_name, std::as_bytes(std::span(text)));
  move_into_place(draft.finish_all().front().path, work_ / conclusion_name);
  sweep({{.path = (work_ / conclusion_name).string()}}, {INT64_MAX});
  std::error_code left_for_later;
  fs::remove_all(work_ / drafts_name, left_for_later);
}

std::optional<PlanOutput> OutputFolder::conclusion() const {
  if (!fs::exists(work_ / conclusion_name)) return std::nullopt;
  return from_json<PlanOutput>(read_file(work_ / conclusion_name));
}

}  // namespace traygrid::runner
