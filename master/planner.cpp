#include "master/planner.hpp"

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/pause.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

Child::Options options_for(const MasterSettings& settings, const std::string& invite, bool fetches_blobs) {
  Child::Options options{
      .program = "traygrid-agent",
      .arguments = {"--planner", settings.blob_folder, "--data", settings.data / "planner", "--name",
                    "planner", "--cpus", "2", "--sandbox", settings.sandbox, "--priority", "normal", "--when",
                    "always", "--quiet", "--end-with-parent"},
      .environment = {{"TRAYGRID_WORKER_INVITE", invite}, {"PGPASSWORD", ""}}};
  for (const auto& share : settings.shares)
    options.arguments.insert(options.arguments.end(), {"--share", share});
  if (fetches_blobs)
    options.arguments.insert(options.arguments.end(), {"--late-blobs", "--cache-size", "2G"});
  return options;
}

// Says how it ended.
std::string run_to_end(const Child::Options& options, const std::stop_token& stop) {
  try {
    Child child(options);
    {
      const std::stop_callback release(stop, [&] { child.release(); });
      while (child.read_line()) {
      }
    }
    return child.finish();
  } catch (const Error& error) {
    return fmt::format("failed: {}", error.what());
  }
}

}  // namespace

std::jthread keep_planner_running(const MasterSettings& settings, const std::string& invite,
                                  bool fetches_blobs) {
  return std::jthread([options = options_for(settings, invite, fetches_blobs)](const std::stop_token& stop) {
    for (Backoff backoff(200ms, 30s); !stop.stop_requested(); pause(backoff.next(), stop)) {
      const auto started = std::chrono::steady_clock::now();
      const std::string ending = run_to_end(options, stop);
      if (!stop.stop_requested()) log::warn("the master's own worker {}; starting it again", ending);
      if (std::chrono::steady_clock::now() - started > 10s) backoff.reset();
    }
  });
}

}  // namespace traygrid
