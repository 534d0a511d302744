// traygrid-worker: starts the best version of the agent that works.
//
// With no release downloaded, it becomes the installed agent. A release's agent runs as its child, so that
// somebody is left to fall back if it fails. The launcher blames nobody for good: it tells the next agent
// what failed, and that one records it only if the same command line works for itself.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "worker/launcher/contract.hpp"
#include "worker/launcher/invite_argument.hpp"
#include "worker/launcher/system.hpp"

namespace traygrid::launcher {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::minutes early_life{10};  // A later crash is not put down to the release.
constexpr const char* tray_program = "traygrid-tray";

// Nothing if a --config file may name it. The installed agent reads that, and comes back with the answer.
std::optional<fs::path> find_data_folder(const std::vector<std::string_view>& words) {
  if (const char* folder = std::getenv(variable::data)) return folder;
  constexpr std::string_view joined = "--data=";
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--data" && i + 1 < words.size()) return words[i + 1];
    if (words[i].starts_with(joined)) return words[i].substr(joined.size());
  }
  const bool configured = std::ranges::any_of(words, [](auto word) { return word.starts_with("--config"); });
  return configured ? std::nullopt : default_data_folder();
}

// Returns the exit status, or nothing if it is the installed agent's turn.
std::optional<int> run_releases(const Shelf& shelf, char** argv) {
  std::set<std::string> failed;
  std::string failures;
  for (;;) {
    const std::vector<std::string> order = shelf.order();
    const auto best = std::ranges::find_if(order, [&](const auto& each) { return !failed.contains(each); });
    if (best == order.end()) return std::nullopt;

    set_variable(variable::release, *best);
    const auto start = Clock::now();
    const Ending ending = supervise(program_in(shelf.programs(*best), agent_program), argv);
    if (ending.status == look_again && ending.stopped) return EXIT_SUCCESS;
    if (ending.status == look_again && shelf.order() != order) continue;
    const bool to_blame = fs::exists(shelf.proof(*best)) ? ending.crashed && Clock::now() - start < early_life
                                                         : ending.status != EXIT_SUCCESS;
    if (ending.stopped || !to_blame) return ending.status;
    failed.insert(*best);
    failures += *best + " its agent " + ending.text + '\n';
    set_variable(variable::failures, failures);
  }
}

fs::path newest_tray(const std::optional<fs::path>& data) {
  for (const std::string& version : data ? Shelf(*data).order() : std::vector<std::string>()) {
    fs::path tray = program_in(Shelf(*data).programs(version), tray_program);
    if (fs::exists(tray)) return tray;
  }
  return program_in(own_path().parent_path(), tray_program);
}

int launch(int argc, char** argv) {
  move_invite_to_environment(argc, argv);
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  const std::optional<fs::path> data = find_data_folder(words);
  if (!words.empty() && words.front() == "tray") become(newest_tray(data), argv + 1);

  // Asked now, for a package's upgrade may replace the file while we wait.
  const fs::path launcher = own_path();
  set_variable(variable::launcher, launcher.string());
  set_variable(variable::failures, "");
  if (const auto status = data ? run_releases(Shelf(*data), argv) : std::nullopt) return *status;
  set_variable(variable::release, "");
  become(program_in(launcher.parent_path(), agent_program), argv);
}

}  // namespace
}  // namespace traygrid::launcher

int main(int argc, char** argv) {
  try {
    return traygrid::launcher::launch(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "traygrid-worker: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
