#include "cli/local_grid.hpp"

#include <algorithm>
#include <thread>

#include "cli/submit/sharing.hpp"
#include "common/os/flush.hpp"
#include "common/pause.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/shares.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* cache_size = "1G";  // It holds only working files, for inputs are read in place.
constexpr double dominant_speed_ratio = 20;

// Plain HTTP stays on this machine, whatever HTTPS_PROXY says.
Access plain_access(const fs::path& invite) {
  const Access access = read_invite(invite.string());
  Url url = Url::parse(access.urls.front());
  url.tls = false;
  return {.urls = {url.text()}, .token = access.token};
}

// Without one of these, no driver could reach a GPU. NVIDIA's makes its node only at first use, and /dev/dxg
// is that of Windows' subsystem for Linux.
bool may_have_gpu() {
  constexpr std::array signs{"/dev/dri", "/dev/nvidiactl", "/proc/driver/nvidia", "/dev/kfd",
                             "/dev/dxg", "/dev/mali0",     "/dev/nvhost-gpu"};
  std::error_code unknown;
  return std::ranges::any_of(signs, [&](const char* path) { return fs::exists(path, unknown); });
}

// Probing a GPU takes a moment, which a command that wants none need not wait for.
std::string backends_for(const JobSpec& job) {
  if (execution_of(job).backends.empty() && job.needs.gpus == 0) return "serial";
  if (job.needs.backend == Backend::serial || job.needs.backend == Backend::openmp)
    return name_of(*job.needs.backend);
  if (job.needs.backend) return "serial," + name_of(*job.needs.backend);
  return may_have_gpu() || job.needs.gpus > 0 ? "cuda,opencl,openmp,serial" : "openmp,serial";
}

std::optional<RunFolder> make_staging(const JobSpec& job, const fs::path& out) {
  const std::string folder = share_name(out);
  if (!execution_of(job).has_rounds() || job.replicas > 1 || !is_on_local_disk(folder) ||
      !json::can_carry(folder))
    return std::nullopt;
  return std::optional<RunFolder>(std::in_place, folder, ".traygrid-run-");
}

// The outputs take their permissions from this folder, so it cannot be the private one itself.
std::string outputs_in(const RunFolder& staging) { return (staging.path() / "outputs").generic_string(); }

std::vector<std::string> master_arguments(const JobSpec& job, const fs::path& data) {
  std::vector<std::string> arguments{"--data",    data.string(), "--listen",          "127.0.0.1:0",
                                     "--share",   "/",           "--lease-timeout",   "10m",
                                     "--sandbox", "off",         "--end-with-parent", "--throwaway"};
  if (!execution_of(job).has_rounds()) arguments.emplace_back("--no-apps");
  return arguments;
}

// An app's --cpus are all that it gets, where a command's are for each of its packs.
std::vector<std::string> worker_arguments(const JobSpec& job, const fs::path& data, const fs::path& invite,
                                          const std::optional<RunFolder>& staging) {
  std::vector<std::string> arguments{
      "--data",     data.string(),     "--name",       "local",    "--share",           "/",
      "--backends", backends_for(job), "--cache-size", cache_size, "--sandbox",         "off",
      "--priority", "normal",          "--when",       "always",   "--end-with-parent", "--throwaway",
      "--join",     invite.string()};
  const auto cpus = job.needs.cpus;
  if (!execution_of(job).backends.empty() && cpus &&
      std::cmp_less_equal(*cpus, std::thread::hardware_concurrency()))
    arguments.insert(arguments.end(), {"--cpus", std::to_string(*cpus)});
  if (staging) arguments.insert(arguments.end(), {"--share", outputs_in(*staging) + ":rw"});
  if (!execution_of(job).has_rounds()) arguments.emplace_back("--no-apps");
  return arguments;
}

// A core does more for the job by feeding a card that is far faster than by computing a pack of its own.
std::optional<int> cpus_for_each_gpu(const WorkerStatus& worker) {
  const auto best_gflops = [&](bool gpu) {
    double best = 0;
    for (const ComputePath& path : worker.paths) {
      if (path.usable() && path.gpu == gpu) best = std::max(best, path.gflops);
    }
    return best;
  };
  if (worker.gpus.empty() || best_gflops(true) <= dominant_speed_ratio * best_gflops(false))
    return std::nullopt;
  return std::max(1, worker.cpus / static_cast<int>(worker.gpus.size()));
}

}  // namespace

LocalGrid::LocalGrid(const JobSpec& job, const fs::path& out)
    : folder_(fs::temp_directory_path(), "traygrid-run-"),
      staging_(make_staging(job, out)),
      master_({.program = "traygrid-master",
               .arguments = master_arguments(job, folder_.path() / "master"),
               .log = folder_.path() / "master.log"}) {
  if (staging_) {
    fs::create_directory(outputs_in(*staging_));
    write_file(fs::path(outputs_in(*staging_)) / private_folder_mark, "");
  }
  // The worker starts, and probes its devices, while the master does.
  const fs::path invite = folder_.path() / "worker.invite";
  worker_.emplace(
      Child::Options{.program = "traygrid-agent",
                     .arguments = worker_arguments(job, folder_.path() / "worker", invite, staging_),
                     .log = folder_.path() / "worker.log"});
  while (!fs::exists(folder_.path() / "master" / "worker.invite")) {
    if (master_.has_ended()) fail(master_, "master");
    std::this_thread::sleep_for(1ms);
  }
  access_ = plain_access(folder_.path() / "master" / "admin.invite");
  const fs::path draft = invite.string() + ".part";
  write_file(draft, format_invite(plain_access(folder_.path() / "master" / "worker.invite")));
  fs::rename(draft, invite);
}

void LocalGrid::adopt(Submission& job, const std::stop_token& stop) {
  // The master's first line says that it knows the apps.
  if (execution_of(job).has_rounds() && !master_.read_line()) fail(master_, "master");
  Session session(access_, {}, stop);
  std::vector<WorkerStatus> workers;
  while ((workers = session.get<Page<WorkerStatus>>("/workers").items).empty()) {
    check_worker();
    pause(1ms, stop);
  }
  if (!execution_of(job).has_rounds()) return;
  if (!job.needs.cpus) job.needs.cpus = cpus_for_each_gpu(workers.front());
  if (!staging_) return;
  job.duplicates = false;
  write_in_place(job, outputs_in(*staging_));
}

fs::path LocalGrid::make_feed_folder() const {
  fs::path folder = (staging_ ? staging_->path() : folder_.path()) / "feed";
  fs::create_directory(folder);
  return folder;
}

void LocalGrid::check_worker() {
  if (worker_->has_ended()) fail(*worker_, "worker");
}

fs::path LocalGrid::keep_data() {
  folder_.keep();
  if (staging_) staging_->keep();
  return folder_.path() / "master";
}

void LocalGrid::fail(Child& child, std::string_view name) {
  const std::string ending = child.finish();
  std::string log = read_file(folder_.path() / fmt::format("{}.log", name));
  if (log.ends_with('\n')) log.pop_back();
  throw unavailable("the local {} {}: {}", name, ending, log.substr(log.rfind('\n') + 1));
}

}  // namespace traygrid::cli
