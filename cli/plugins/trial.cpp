#include "cli/plugins/trial.hpp"

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/os/child.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::chrono::milliseconds time_to_load = 30s;
constexpr std::chrono::milliseconds time_to_find_devices = 2min;
constexpr auto time_between_looks = 100ms;

class Scratch {
 public:
  Scratch() {
    fs::create_directory(path);
    fs::permissions(path, fs::perms::owner_all);
  }
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  const fs::path path =
      fs::canonical(fs::temp_directory_path()) / ("traygrid-plugin-" + random_token().substr(0, 16));
};

bool has_news_within(Child& runner, std::chrono::milliseconds patience, const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!stop.stop_requested()) {
    if (runner.await_output(time_between_looks)) return true;
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  throw unavailable("the trial was stopped");
}

// Nothing if the order's sandbox cannot be had.
std::optional<plugin::TrialReport> follow(const plugin::TrialOrder& order,
                                          std::optional<std::chrono::milliseconds> timeout,
                                          const std::stop_token& stop) {
  Child runner({.program = plugin::trial_program,
                .arguments = {plugin::trial_flag},
                .environment = {{"TRAYGRID_INVITE", ""}}});
  runner.write_line(to_json(order));
  std::string step = "being loaded";
  for (auto patience = time_to_load; has_news_within(runner, patience, stop);) {
    const auto line = runner.read_line();
    if (!line)
      throw PluginFailure(fmt::format("the plug-in crashed while {}: its runner {}", step, runner.finish()));
    auto news = from_json<plugin::TrialNews>(*line);
    if (news.report || news.sandbox_failed) return std::move(news.report);
    if (news.refusal) throw bad_input("{}", *news.refusal);
    if (news.failure) throw PluginFailure(*news.failure);
    if (news.traits && !timeout) timeout = news.traits->timeout;
    step = news.traits ? "its devices were opened" : news.step;
    patience = news.traits ? time_to_find_devices : timeout.value_or(time_to_load);
  }
  throw PluginFailure(
      fmt::format("the plug-in timed out while {}: it hangs, or needs a longer --timeout", step));
}

// The plug-in could write there too, so links are not followed.
void copy_outputs(const fs::path& from, const fs::path& to) {
  if (!fs::is_directory(fs::symlink_status(from))) return;
  constexpr auto how =
      fs::copy_options::recursive | fs::copy_options::overwrite_existing | fs::copy_options::skip_symlinks;
  fs::copy(from, to, how);
}

}  // namespace

fs::path find_library(const std::string& typed) {
  if (fs::is_regular_file(typed)) return fs::canonical(typed);
  if (!fs::is_directory(typed)) throw bad_input("{}: there is no such plug-in or folder", typed);
  std::vector<fs::path> found;
  for (const fs::path& folder : {fs::path(typed), fs::path(typed) / "build"}) {
    std::error_code absent;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, absent)) {
      if (file.path().stem().extension() == ".plugin") found.push_back(file);
    }
  }
  if (found.size() > 1)
    throw bad_input("{} holds several plug-ins: name one, such as {}", typed, found[0].string());
  if (found.empty())
    throw bad_input("{0} holds no built plug-in: run 'cmake -S {0} -B {0}/build && cmake --build {0}/build'",
                    typed);
  return fs::canonical(found.front());
}

plugin::TrialReport try_plugin(const fs::path& library, const TrialOptions& options,
                               const std::stop_token& stop) {
  for (int failed_sandboxes = 0;; ++failed_sandboxes) {
    const Scratch scratch;
    auto report = follow({library.string(), scratch.path.string(), failed_sandboxes, options.rehearsal},
                         options.timeout, stop);
    if (!report) continue;
    if (!options.out.empty())
      copy_outputs(scratch.path / plugin::work_folder / plugin::outputs_folder, options.out);
    return std::move(*report);
  }
}

}  // namespace traygrid::cli
