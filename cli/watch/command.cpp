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

void refuse_following() {
  throw bad_input("watch waits until a scan is complete, which leaves nothing to --follow: leave that out");
}

}  // namespace
}  // namespace traygrid::cli::watching

void traygrid::cli::add_watch_command(const Subcommand& traygrid) {
  const Subcommand watch = traygrid.add(
      "watch", "Submit a job for each new file or scan in a folder, until Ctrl-C",
      {"traygrid watch incoming --match '*.h5' --out volumes fbp --center 1023.5",
       "traygrid watch incoming --input fit.sh --collect '{stem}.json' --out fits -- ./fit.sh {file}",
       "traygrid watch incoming --out sizes fbp --then --input job:{previous}/volume.mrc -- wc -c "
       "volume.mrc"});
  watch.runs(watching::watch_folder);
  Invocation& typed = traygrid.typed;
  const OptionRules filled{.not_empty = true};
  watch.option("folder", &typed.watch.folder, "FOLDER",
               "Where files or scans arrive. {file}, {name}, {stem} and {path} stand for each",
               {.required = true, .not_empty = true});
  watch.option("--match", &typed.watch.patterns, "GLOB",
               "Which of them count, such as '*.h5', 'scan_*/' or '**/*.tif' [*]",
               {.not_empty = true, .one_at_a_time = true});
  watch.option("--out", &typed.out, "DIR", "Fetch each one's results into DIR/NAME", filled);
  watch.flag("--delete", &typed.then_delete, "Once they are on disk, delete its jobs from the master");
  watch.flag("--overwrite", &typed.overwrite,
             "Delete the results of a file's older contents, instead of moving them to replaced-N");
  watch.option("--settle", &typed.watch.settle, "TIME",
               "How long it must stay unchanged [5s for a file, 10s for a scan]", filled);
  watch.option("--wait-for", &typed.watch.marker, "PATH",
               "A file that says that it is complete, such as '{file}.done'", filled);
  watch.flag("--skip-existing", &typed.watch.skip_existing, "Leave alone what is there at the first start");
  watch.flag("--once", &typed.watch.once, "Deal with what is there, and then end");
  watch.option("--watch-name", &typed.watch.name, "NAME",
               "Under which the grid remembers what has had a job [the folder, and what is run]", filled);
  watch.flag(
      "--then", +[] {}, "Begin a further step, which can take job:{previous}/PATH");
  watch.flag("--follow", watching::refuse_following, "", {.group = ""});
  watch.takes_job();
}
