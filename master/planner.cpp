#include "master/planner.hpp"

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/pause.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

Child::Options options_for(const Planner::Settings& settings) {
  Child::Options options{
      .program = "traygrid-agent",
      .arguments = {"--planner", settings.blob_folder, "--data", settings.data_folder, "--name", "planner",
                    "--cpus", "2", "--sandbox", settings.sandbox, "--priority", "normal", "--when", "always",
                    "--quiet", "--end-with-parent"},
      .environment = {{"TRAYGRID_WORKER_INVITE", settings.invite}, {"PGPASSWORD", ""}}};
  for (const auto& share : settings.shares)
    options.arguments.insert(options.arguments.end(), {"--share", share});
  if (settings.fetches_blobs)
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

Planner::Planner(const Settings& settings)
    : options_(options_for(settings)), thread_([this](const std::stop_token& stop) { keep_running(stop); }) {}

void Planner::keep_running(const std::stop_token& stop) {
  for (Backoff backoff(200ms, 30s); !stop.stop_requested(); pause(backoff.next(), stop)) {
    const auto started = std::chrono::steady_clock::now();
    const std::string ending = run_to_end(options_, stop);
    if (!stop.stop_requested()) log::warn("the master's own worker {}; starting it again", ending);
    if (std::chrono::steady_clock::now() - started > 10s) backoff.reset();
  }
}

}  // namespace traygrid
