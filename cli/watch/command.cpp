// `traygrid watch`: looks at the folder, submits what is complete, fetches what has ended, and so on.

#include "cli/login.hpp"
#include "cli/results/out_folder.hpp"
#include "cli/watch/delivery.hpp"
#include "cli/watch/intake.hpp"
#include "common/crypto/sha256.hpp"
#include "common/program.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli::watching {
namespace {

using namespace std::chrono_literals;

// The rest between two turns is this many times what looking took, so a huge folder is listed less often.
constexpr int rest_per_look = 10;
constexpr std::chrono::milliseconds shortest_rest = 500ms;
constexpr std::chrono::milliseconds longest_rest = 30s;

std::vector<Step> steps_of(const WatchOptions& options) {
  if (std::ssize(options.steps) > max_watch_steps)
    throw bad_input("a watch has {} steps at most", max_watch_steps);
  std::vector<Step> steps;
  steps.reserve(options.steps.size());
  for (const JobOptions& typed : options.steps) steps.emplace_back(typed, static_cast<int>(steps.size()) + 1);
  return steps;
}

// Python's _watching/watcher.py comes to the same key.
std::string key_of(const WatchOptions& options, const Folder& folder) {
  if (options.name) return sha256(*options.name);
  std::string words = folder.path().string();
  for (const JobOptions& step : options.steps) {
    for (const std::string& word : defining_words(step)) words.append(1, '\0').append(word);
  }
  return sha256(words);
}

// A file server may be away for a while.
void look_at(Folder& folder, Setbacks<std::string>& outages) try {
  folder.look();
  outages.forget(folder.path().string());
} catch (const std::filesystem::filesystem_error& error) {
  outages.note(folder.path().string(), fmt::format("warning: cannot read {}: {}; trying again",
                                                   folder.path().string(), error.code().message()));
}

int watch_folder(const Invocation& typed) {
  const WatchOptions& options = typed.watch;
  if (typed.out.empty() && (typed.then_delete || typed.overwrite))
    throw bad_input("--delete and --overwrite need --out, for the results to go to");
  Folder folder(options, typed.out);
  const std::vector<Step> steps = steps_of(options);
  if (!typed.out.empty()) prepare_out_folder(typed.out);
  Session session(require_access(),
                  {.at_first = options.once ? 10s : Session::for_ever, .later = Session::for_ever},
                  typed.stop);
  History history(session, key_of(options, folder));
  history.read_all();
  Intake intake(session, typed, steps, folder, history);
  Delivery delivery(session, typed, history);
  folder.look();
  if (options.skip_existing) intake.skip_existing_files();
  say("Watching {}, where {} so far. This watch has had jobs for {}", folder.path().string(),
      folder.sightings().size() == 1 ? "1 name matches"
                                     : fmt::format("{} names match", folder.sightings().size()),
      counted(std::ssize(history.files()), "file"));

  Setbacks<std::string> outages;
  while (!typed.stop.stop_requested()) {
    const Clock::time_point start = Clock::now();
    history.refresh();
    if (history.take_loss()) {
      say_line("The master has forgotten some of this watch's jobs, so their files get new ones");
      intake.start_over();
      delivery.start_over();
    }
    look_at(folder, outages);
    const auto rest = std::chrono::ceil<std::chrono::milliseconds>(rest_per_look * (Clock::now() - start));
    const bool awaits_files = intake.take_files();
    const bool awaits_results = delivery.deliver();
    if (options.once && !awaits_files && !awaits_results)
      return intake.has_refused() || delivery.has_failures() || !outages.empty() ? exit_status::failed
                                                                                 : exit_status::done;
    pause(std::clamp(rest, shortest_rest, longest_rest), typed.stop);
  }
  say_line("Its jobs stay on the grid, and the same command goes on from here");
  return exit_status::interrupted;
}

}  // namespace
}  // namespace traygrid::cli::watching

int traygrid::cli::command::watch(const Invocation& typed) { return watching::watch_folder(typed); }
