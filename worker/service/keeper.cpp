#include "worker/service/keeper.hpp"

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/pause.hpp"
#include "common/release/installation.hpp"
#include "worker/idle/local_socket.hpp"
#include "worker/idle/platform.hpp"

namespace traygrid::service {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* socket_name = "service.sock";
constexpr auto time_between_starts = 30s;
constexpr auto workers_patience = 20s;
constexpr auto keepers_patience = workers_patience + 10s;
constexpr std::uintmax_t longest_log_bytes = 8 << 20;

fs::path fresh_log(const fs::path& data) {
  const fs::path log = data / "worker.log";
  std::error_code error;
  if (const auto bytes = fs::file_size(log, error); !error && bytes > longest_log_bytes)
    fs::rename(log, data / "worker.old.log", error);
  return log;
}

void run_worker(const Places& places, const std::stop_token& stop) {
  const fs::path settings = places.installation / "worker.toml";
  std::vector<std::string> words{"--end-with-parent", "--data", places.data.string()};
  if (fs::exists(settings)) words.insert(words.end(), {"--config", settings.string()});
  if (places.for_everybody) words.insert(words.end(), {"--socket", idle::system_socket().string()});
  Child worker({.program = "traygrid-worker", .arguments = words, .log = fresh_log(places.data)});
  {
    const std::stop_callback let_go(stop, [&] { worker.release(); });
    while (worker.read_line()) {
    }
  }
  worker.finish(workers_patience);
}

std::optional<DiskFile> try_to_lock(const Places& places) {
  fs::create_directories(places.run);
  DiskFile lock(places.run / "lock", DiskFile::Mode::create_private);
  return lock.try_lock() ? std::optional(std::move(lock)) : std::nullopt;
}

bool are_same(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

}  // namespace

Places::Places()
    : installation(release::own_installation()),
      run(installation / "run"),
      for_everybody(are_same(installation, idle::system_socket().parent_path().parent_path())),
      data(for_everybody ? installation / "data" : data_folder() / "worker") {}

void keep_worker(const Places& places, const std::stop_token& stop) {
  for (; !stop.stop_requested(); pause(time_between_starts, stop)) {
    if (fs::exists(places.data / "worker.json")) run_worker(places, stop);
  }
}

void keep_own_worker(const Places& places) {
  const auto lock = try_to_lock(places);
  if (!lock) return;
  const std::stop_source ending;
  const idle::LocalServer server(places.run / socket_name, false, [&](const auto&, const auto&) {
    ending.request_stop();
    return "stopping";
  });
  keep_worker(places, ending.get_token());
}

void stop_own_worker(const Places& places) {
  const auto deadline = std::chrono::steady_clock::now() + keepers_patience;
  for (; !try_to_lock(places); pause(100ms, {})) {
    try {
      idle::call_local(places.run / socket_name, "stop");
    } catch (const Error&) {
      // It is only just starting, or has all but ended.
    }
    if (std::chrono::steady_clock::now() > deadline)
      throw unavailable("the worker does not stop; log out and in, and try again");
  }
}

}  // namespace traygrid::service
