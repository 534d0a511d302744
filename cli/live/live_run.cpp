#include "cli/live/live_run.hpp"

#include <algorithm>
#include <thread>

#include "cli/commands.hpp"
#include "cli/results/out_folder.hpp"
#include "cli/terminal/output.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/pause.hpp"
#include "common/program.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds time_between_pictures{60};

// Keeps the job's latest picture in --out. The fetch at the end knows only its own files, so this one goes
// before.
class PictureCopy {
 public:
  PictureCopy(Session& session, JobId job, const Invocation& typed)
      : session_(session), job_(job), typed_(typed) {}

  void refresh() {
    const std::vector<File> outputs = session_.get<Page<File>>(job_route(job_, "/outputs")).items;
    const auto picture = std::ranges::find(outputs, fbp::live_picture_name, &File::name);
    std::error_code absent;
    if (picture == outputs.end() || (!picture->path.empty() && fs::equivalent(picture->path, path_, absent)))
      return;
    const std::string version =
        picture->path.empty() ? to_json(*picture) : stamp_of(picture->path).value_or(FileStamp()).text;
    if (version == version_) return;
    std::string bytes = picture->path.empty() ? "" : read_file(picture->path);
    for (const Part& part : picture->parts) bytes += picture->path.empty() ? session_.get_part(part) : "";
    if (!own_copy_) {
      make_way();
      own_copy_.emplace(path_);
    }
    const fs::path draft = path_.parent_path() / ".traygrid-live";
    write_file(draft, bytes);
    rename_entry(draft, path_);
    version_ = version;
  }

 private:
  void make_way() const {
    if (!has_entry(typed_.out, fbp::live_picture_name)) return;
    OutFolder(typed_.out, typed_.overwrite, typed_.stop).vacate({});
    if (has_entry(typed_.out, fbp::live_picture_name))
      ReplacedFolder(typed_.out, typed_.overwrite).take(fbp::live_picture_name);
  }

  Session& session_;
  JobId job_;
  const Invocation& typed_;
  fs::path path_ = fs::path(typed_.out) / fbp::live_picture_name;
  std::string version_;
  std::optional<TemporaryFile> own_copy_;
};

void copy_pictures(Session& session, JobId job, const Invocation& typed, const std::stop_token& stop) {
  for (PictureCopy copy(session, job, typed); !stop.stop_requested(); pause(time_between_pictures, stop)) {
    try {
      copy.refresh();
    } catch (
        const std::exception&) {  // NOLINT(bugprone-empty-catch): it was just replaced, and the next will do.
    }
  }
}

}  // namespace

// If the job ends first, or its feed is closed by the master, the job itself says why.
JobStatus LiveRun::feed_until(const std::function<JobStatus()>& await_end, Session& session, JobId job,
                              const fs::path& folder) {
  if (std::exchange(has_fed_, true)) return *(ended_job_ = await_end());
  std::exception_ptr failure;
  {
    const std::jthread pictures(
        [&](const std::stop_token& stop) { copy_pictures(session, job, typed_, stop); });
    const std::jthread feeding([&](const std::stop_token& stop) {
      try {
        feeder_.feed(session, job, folder, stop);
      } catch (const Error& error) {
        const bool is_own = error.kind() == Error::Kind::bad_input || !stop.stop_requested();
        if (is_own && error.kind() != Error::Kind::conflict) failure = std::current_exception();
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
    });
    ended_job_ = await_end();
  }
  if (failure) std::rethrow_exception(failure);
  return *ended_job_;
}

// By the second time, all in --out that could be in the way is the first job's.
int run_live(const Invocation& typed, const std::function<int(const Invocation&, LiveRun*)>& run_job) {
  Invocation each = typed;
  each.json = false;
  for (bool is_first = true;; is_first = false) {
    LiveRun run(each, is_first);
    const int status = run_job(each, &run);
    const std::optional<JobStatus>& job = run.ended_job();
    if (!job || status == exit_status::interrupted) return status;
    if (job->state == JobState::cancelled || !run.scan_goes_on()) {
      if (typed.json) print_json(*job);
      return status;
    }
    say_line(
        "warning: the scan went on after it had seemed to end, so it is reconstructed again; --linger waits "
        "longer");
    each.overwrite = each.overwrite || job->state == JobState::done;
  }
}

}  // namespace traygrid::cli
