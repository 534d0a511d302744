#include "cli/submit/sharing.hpp"

#include <thread>

#include "cli/submit/writers.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/protocol/shares.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using std::chrono::system_clock;

// A change through a mapping sets the time only if its page was on disk, so the file is written out first.
void write_out(const std::string& path) {
  try {
    if (!has_no_writers(path)) DiskFile(path, DiskFile::Mode::read).sync();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the file may be for the workers' eyes alone.
  }
}

// A time in whole seconds would not show a change within the same second, so that second is waited out.
void stamp(File& file) {
  const system_clock::time_point settled{std::chrono::seconds(modification_time(file.path) + 1) +
                                         std::chrono::milliseconds(20)};
  if (settled - system_clock::now() < std::chrono::seconds(2)) std::this_thread::sleep_until(settled);
  write_out(file.path);
  file.modified_at = modification_time(file.path);
  file.parts = {{.size = fs::file_size(file.path)}};
}

}  // namespace

void settle_shares(std::vector<Share>& shares) {
  if (os_name() == "windows" && !shares.empty()) {
    throw bad_input(
        "--shared needs a folder that has the same path on every machine, which is for Linux: leave it out, "
        "and the files are sent");
  }
  for (Share& share : shares) {
    if (std::error_code absent; !fs::is_directory(share.path, absent))
      throw bad_input("--shared {}: there is no such folder here", share.path);
    share.path = share_name(share.path);
  }
}

void read_in_place(Submission& job) {
  const auto share = [&](std::vector<File>& files) {
    for (File& file : files) {
      const auto name =
          file.is_folder() || file.name == job.software ? std::nullopt : shared_name(job, file.path);
      if (!name) continue;
      file.path = *name;
      stamp(file);
    }
  };
  if (job.needs.shares.empty()) return;
  share(job.inputs);
  for (auto& [index, files] : job.pack_inputs) share(files);
}

// A share goes by the name that was typed, which may be a link to where this machine has mounted it.
std::optional<std::string> shared_name(const Submission& job, const fs::path& out) {
  for (const Share& share : job.needs.shares) {
    const fs::path rest = fs::relative(out, share.path);
    if (!rest.empty() && *rest.begin() != "..")
      return rest == "." ? share.path : (share.path / rest).generic_string();
  }
  return std::nullopt;
}

bool all_can_write(Session& session, const Submission& job, const std::string& folder) {
  int able = 0;
  int unable = 0;
  session.for_each_page<WorkerStatus>("/workers", [&](const std::vector<WorkerStatus>& workers) {
    for (const WorkerStatus& worker : workers) {
      const auto is_shared = [&](const Share& share) { return covers(worker.shares, share); };
      if (worker.state != WorkerState::offline && std::ranges::all_of(job.needs.shares, is_shared))
        ++(is_shared({folder, true}) ? able : unable);
    }
  });
  return covers(job.needs.shares, {folder, true}) || (able > 0 && unable == 0);
}

void write_in_place(Submission& job, const std::string& folder) {
  job.output_folder = folder;
  job.needs.shares.push_back({folder, true});
  check_submission(job);
}

}  // namespace traygrid::cli
