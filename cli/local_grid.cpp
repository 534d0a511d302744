#include "cli/local_grid.hpp"

#include <algorithm>
#include <thread>

#include "cli/gpu_nodes.hpp"
#include "common/crypto/random.hpp"
#include "common/pause.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view folder_prefix = "traygrid-run-";
constexpr const char* cache_size = "1G";  // It holds only working files, for inputs are read in place.

// False if it cannot be done, as with another user's folder.
bool remove_folder(const fs::path& folder, bool only_if_abandoned) {
  try {
    const auto is_abandoned = [&] {
      const bool old = fs::file_time_type::clock::now() - fs::last_write_time(folder / "lock") > 1min;
      return old && DiskFile(folder / "lock", DiskFile::Mode::read).try_lock();
    };
    if (only_if_abandoned && !is_abandoned()) return false;
    empty_folder(folder);
    return fs::remove(folder);
  } catch (const std::runtime_error&) {
    return false;
  }
}

// A run that was killed cannot clear up after itself, so the next one does.
fs::path new_folder_name() {
  const fs::path temporary = fs::temp_directory_path();
  for (const fs::directory_entry& entry : fs::directory_iterator(temporary)) {
    if (entry.path().filename().string().starts_with(folder_prefix) && !entry.is_symlink())
      remove_folder(entry, true);
  }
  return temporary / (std::string(folder_prefix) + random_token().substr(0, 16));
}

// Plain HTTP stays on this machine, whatever HTTPS_PROXY says.
Access plain_access(const fs::path& invite) {
  const Access access = read_invite(invite.string());
  Url url = Url::parse(access.urls.front());
  url.tls = false;
  return {.urls = {url.text()}, .token = access.token};
}

// Probing a GPU takes a moment, which a command that wants none need not wait for.
std::string backends_for(const JobSpec& job) {
  if (job.is_command() && job.needs.gpus == 0) return "serial";
  if (job.needs.backend == Backend::serial || job.needs.backend == Backend::openmp)
    return name_of(*job.needs.backend);
  if (job.needs.backend) return "serial," + name_of(*job.needs.backend);
  return may_have_gpu() || job.needs.gpus > 0 ? "cuda,opencl,openmp,serial" : "openmp,serial";
}

// An app's --cpus are all that it gets, where a command's are for each of its packs.
std::vector<std::string> worker_arguments(const JobSpec& job, const fs::path& data) {
  std::vector<std::string> arguments{
      "--data",     data.string(),     "--name",       "local",    "--share",          "/",
      "--backends", backends_for(job), "--cache-size", cache_size, "--sandbox",        "off",
      "--priority", "normal",          "--when",       "always",   "--end-with-parent"};
  const auto cpus = job.needs.cpus;
  if (!job.is_command() && cpus && std::cmp_less_equal(*cpus, std::thread::hardware_concurrency()))
    arguments.insert(arguments.end(), {"--cpus", std::to_string(*cpus)});
  return arguments;
}

}  // namespace

LocalGrid::Folder::Folder() : path(new_folder_name()), lock_(lock_data_folder(path, "run")) {}

LocalGrid::Folder::~Folder() {
  if (!kept) remove_folder(path, false);
}

LocalGrid::LocalGrid(const JobSpec& job, const std::stop_token& stop)
    : master_(
          {.program = "traygrid-master",
           .arguments = {"--data", (folder_.path / "master").string(), "--listen", "127.0.0.1:0", "--share",
                         "/", "--lease-timeout", "10m", "--sandbox", "off", "--end-with-parent"},
           .log = folder_.path / "master.log"}) {
  // The invites appear before the master serves, so the worker can start, and probe its devices, meanwhile.
  while (!fs::exists(folder_.path / "master" / "worker.invite")) {
    if (master_.has_ended()) fail(master_, "master");
    std::this_thread::sleep_for(1ms);
  }
  access_ = plain_access(folder_.path / "master" / "admin.invite");
  worker_.emplace(Child::Options{
      .program = "traygrid-agent",
      .arguments = worker_arguments(job, folder_.path / "worker"),
      .environment = {{"TRAYGRID_WORKER_INVITE",
                       format_invite(plain_access(folder_.path / "master" / "worker.invite"))}},
      .log = folder_.path / "worker.log"});
  if (!master_.read_line()) fail(master_, "master");
  Session session(access_, {}, stop);
  while (session.get<Page<WorkerStatus>>("/workers").items.empty()) {
    check_worker();
    pause(2ms, stop);
  }
}

void LocalGrid::check_worker() {
  if (worker_->has_ended()) fail(*worker_, "worker");
}

fs::path LocalGrid::keep_data() {
  folder_.kept = true;
  fs::remove(folder_.path / "lock");  // Without it, later runs do not take the folder for abandoned.
  return folder_.path / "master";
}

void LocalGrid::fail(Child& child, std::string_view name) {
  const std::string ending = child.finish();
  std::string log = read_file(folder_.path / fmt::format("{}.log", name));
  if (log.ends_with('\n')) log.pop_back();
  throw unavailable("the local {} {}: {}", name, ending, log.substr(log.rfind('\n') + 1));
}

}  // namespace traygrid::cli
