#include "cli/commands.hpp"

#include "cli/fetch.hpp"
#include "cli/follow.hpp"
#include "cli/live/live_run.hpp"
#include "cli/local_grid.hpp"
#include "cli/login.hpp"
#include "cli/results/left_out.hpp"
#include "cli/results/merged_table.hpp"
#include "cli/results/out_folder.hpp"
#include "cli/submit/local_inputs.hpp"
#include "cli/submit/send.hpp"
#include "cli/submit/sharing.hpp"
#include "cli/submit/software.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/host.hpp"
#include "common/pause.hpp"
#include "common/program.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/output_of.hpp"

namespace traygrid::cli {
namespace {

using namespace std::chrono_literals;

constexpr int most_fetches = 6;

using AwaitEnd = std::function<JobStatus()>;

// Each local run is a grid of its own, and has a token of its own in place of a pin.
FetchOptions fetch_options(const Session& session, const Invocation& typed, bool is_local = false) {
  return {typed.out, typed.overwrite, is_local ? sha256(session.access().token) : session.access().pin,
          typed.merge};
}

// The master computes again what a fetch has found damaged, so the job is waited for once more.
int conclude(Session& session, JobStatus& job, const Invocation& typed, const FetchOptions& options,
             const AwaitEnd& await_end) {
  int status = report_ending(session, job);
  for (int fetches = 1; !typed.out.empty(); ++fetches) {
    try {
      fetch(session, job, options);
      break;
    } catch (const ResultsLost& lost) {
      if (fetches == most_fetches || job.state == JobState::cancelled) throw;
      say("warning: {}; waiting for it to be computed again", lost.what());
    }
    pause(fetches * 100ms, typed.stop);
    job = await_end();
    status = report_ending(session, job);
  }
  if (typed.then_delete && job.state == JobState::done) delete_fetched(session, job, typed.out);
  if (typed.then_delete && job.state != JobState::done)
    say("Job {} is not deleted, as it did not succeed", job.id);
  return status;
}

// Leaves `status` as the job has ended.
int see_through(Session& session, JobStatus& status, const Invocation& typed, LiveRun* live = nullptr) {
  const JobId job = status.id;
  const AwaitEnd follow_job = [&] { return follow(session, job, IfUnrunnable::warn); };
  const AwaitEnd await_end = [&] {
    return live != nullptr ? live->feed_until(follow_job, session, job) : follow_job();
  };
  try {
    status = await_end();
    return conclude(session, status, typed, fetch_options(session, typed), await_end);
  } catch (const std::exception&) {
    const std::string out = typed.out.empty() ? "" : " --out " + typed.out;
    if (!typed.stop.stop_requested()) throw;
    say("Job {0} stays on the grid. Reattach with 'traygrid wait {0}{1}', or stop it with 'traygrid cancel "
        "{0}'",
        job, out);
    return exit_status::interrupted;
  }
}

// The local grid holds the only copy of the results, so it stays on the disk if they are not written.
int conclude_locally(LocalGrid& grid, const LocalInputs& inputs, JobId job, const Invocation& typed,
                     const AwaitEnd& await_end) {
  Session session(grid.access(), {}, {});
  const auto checked = [&](JobStatus ended) {
    inputs.check_all();
    return ended;
  };
  auto ended = session.post<JobStatus>(job_route(job, "/cancel"));
  try {
    inputs.check_all();
    const int status = conclude(session, ended, typed, fetch_options(session, typed, true),
                                [&] { return checked(await_end()); });
    if (typed.json) print_json(ended);
    return status;
  } catch (const std::exception&) {
    const std::filesystem::path data = grid.keep_data();
    say("The results are kept. To get them, start 'traygrid-master --data {}' and run", data.string());
    say("  TRAYGRID_INVITE={} traygrid fetch {} --out DIR", (data / "admin.invite").string(), job);
    throw;
  }
}

// However the wait ends, Ctrl-C included, the packs that are done are fetched before the grid goes.
int run_locally(Submission draft, const Invocation& typed, LiveRun* live) {
  const auto is_on_grid = [](const auto& option) { return OutputOf::parse(option.second).has_value(); };
  if (!draft.job_inputs.empty() || std::ranges::any_of(typed.job_options.app_options, is_on_grid))
    throw bad_input(
        "a private local grid has no other jobs: log in to the grid that has them, or fetch them");
  if (!draft.notify.empty())
    throw bad_input("a private local grid sends no notices: leave out --notify, or run the job on a grid");
  draft.needs.shares.clear();  // Everything is in place here.
  LocalGrid grid(draft, typed.out);
  LocalInputs inputs(draft, grid.folder() / "inputs", typed.stop);
  grid.adopt(draft, typed.stop);
  Session session(grid.access(), {.later = 5s}, typed.stop);
  const JobId job = post_job(session, draft).id;
  check_runnable(session, job, IfUnrunnable::give_up);
  const AwaitEnd await_end = [&] {
    return follow(session, job, IfUnrunnable::give_up, [&] {
      grid.check_worker();
      inputs.check_some();
    });
  };
  try {
    live != nullptr ? live->feed_until(await_end, session, job, grid.make_feed_folder()) : await_end();
  } catch (const Error&) {
    conclude_locally(grid, inputs, job, typed, await_end);
    if (!typed.stop.stop_requested()) throw;
    return exit_status::interrupted;
  }
  return conclude_locally(grid, inputs, job, typed, await_end);
}

// Its workers move the files that the outputs replace, but know nothing of another job's other results.
void direct_outputs(Submission& draft, const std::string& shared_folder, const Invocation& typed) {
  write_in_place(draft, shared_folder);
  OutFolder(typed.out, typed.overwrite, typed.stop).vacate(draft.inputs);
}

// With `live`, the job's scan is still being written.
int run_job(const Invocation& typed, LiveRun* live) {
  if (typed.local && typed.job_options.plugin)
    throw bad_input("{} is a plug-in of the grid: leave out --local, or see 'traygrid app test'",
                    typed.job_options.app);
  if (os_name() == "windows" && (typed.local || !find_access())) {
    throw bad_input(
        "a job on this machine alone needs a master, which runs only on Linux: join a grid with "
        "'traygrid login INVITE', and run without --local");
  }
  Submission draft = live != nullptr ? live->draft() : draft_job(typed.job_options);
  const SoftwareArchive software(typed.job_options, draft, typed.stop);
  if (typed.merge && execution_of(draft).has_rounds())
    throw bad_input("--merge is for a command's packs, and {} writes files of its own", draft.app);
  prepare_out_folder(typed.out);
  const std::optional<Access> access = typed.local ? std::nullopt : find_access();
  if (!access && !typed.local)
    say_line("Not logged in to a grid, so the job runs on a private local one on this machine");
  if (!access) return run_locally(std::move(draft), typed, live);

  Session session(*access, {.later = Session::for_ever}, typed.stop);
  const auto folder =
      !execution_of(draft).has_rounds() || draft.replicas > 1 ? std::nullopt : shared_name(draft, typed.out);
  if (folder && all_can_write(session, draft, *folder)) direct_outputs(draft, *folder, typed);
  JobStatus job = send_job(session, std::move(draft));
  say("Submitted job {}", job.id);
  const int status = see_through(session, job, typed, live);
  if (typed.json && status != exit_status::interrupted) print_json(job);
  return status;
}

void submit_job(const Invocation& typed) {
  std::optional<ScanFeeder> feeder;
  if (typed.following.is_on) feeder.emplace(typed.job_options, typed.following, false);
  Submission draft = feeder ? feeder->draft() : draft_job(typed.job_options);
  const SoftwareArchive software(typed.job_options, draft, typed.stop);
  const auto folder =
      !execution_of(draft).has_rounds() || typed.out.empty() ? std::nullopt : shared_name(draft, typed.out);
  if (!typed.out.empty()) {
    if (!folder)
      throw bad_input(
          "submit takes --out only for an app, and a folder under --shared; use run, or fetch later");
    prepare_out_folder(typed.out);
  }
  Session session = connect(typed);
  if (folder) direct_outputs(draft, *folder, typed);
  const JobStatus job = send_job(session, std::move(draft));
  typed.json ? print_json(job) : print(fmt::format("{}\n", job.id));
  check_runnable(session, job.id, IfUnrunnable::warn);
  if (feeder) {
    Session patient(session.access(), {.later = Session::for_ever}, typed.stop);
    feeder->feed(patient, job.id, {}, typed.stop);
  }
}

int run_or_follow(const Invocation& typed) {
  return typed.following.is_on ? run_live(typed, run_job) : run_job(typed, nullptr);
}

int wait_for_jobs(const Invocation& typed) {
  if (!typed.out.empty()) prepare_out_folder(typed.out);
  Session session(require_access(), {.at_first = 10s, .later = Session::for_ever}, typed.stop);
  std::vector<JobStatus> jobs = jobs_to_act_on(session, typed.selection);
  int status = exit_status::done;
  for (JobStatus& job : jobs) {
    Invocation one = typed;
    if (!typed.out.empty() && !typed.selection.is_one_job())
      one.out = (std::filesystem::path(typed.out) / OutputOf{job.id}.folder()).string();
    status = std::max(status, see_through(session, job, one));
    if (status == exit_status::interrupted) return status;
  }
  if (typed.json) print_json(jobs, typed.selection);
  return status;
}

void fetch_job(const Invocation& typed) {
  if (typed.out.empty() && !typed.merge)
    throw bad_input("--out is required, unless --merge prints a table; see 'traygrid fetch --help'");
  Session session = connect(typed);
  const auto job = session.get<JobStatus>(job_route(typed.job));
  if (typed.out.empty()) return write_merged_table(session, job, *typed.merge, print_untrusted);
  if (typed.then_delete && !has_ended(job.state)) {
    throw bad_input("job {} is {}, and --delete would stop it: wait for it, or cancel it first", job.id,
                    name_of(job.state));
  }
  try {
    fetch(session, job, fetch_options(session, typed));
  } catch (const ResultsLost& lost) {
    throw ResultsLost(fmt::format(
        "{}. The rest is fetched, and 'traygrid wait {} --out {}' waits for this to be computed again",
        lost.what(), job.id, typed.out));
  }
  if (typed.then_delete) delete_fetched(session, job, typed.out);
}

void add_fetch_options(const Subcommand& command, const OptionRules& of_merge = {}) {
  command.option("--merge", &command.typed.merge, "FILE",
                 "Join this JSON or CSV of each pack, or stdout, with the parameters, as DIR/merged.csv",
                 of_merge);
  command.flag("--delete", &command.typed.then_delete,
               "Once the results are on disk, delete the job from the master", {.needs = "--out"});
  command.flag("--overwrite", &command.typed.overwrite,
               "Delete another job's results, and files in the way, instead of moving them to DIR/replaced-N",
               {.needs = "--out"});
}

}  // namespace

Session connect(const Invocation& typed) { return {require_access(), {}, typed.stop}; }

void add_job_commands(const Subcommand& traygrid) {
  Invocation& typed = traygrid.typed;
  const Subcommand run = traygrid.add(
      "run", "Submit a job, show its progress and fetch its results",
      {"traygrid run fbp scan.h5 --out scan",
       "traygrid run --array 1-100 --out squares -- python3 -c 'print({index} ** 2)'",
       "traygrid run --table params.csv --input sim.sh --collect 'out/*' --out results -- ./sim.sh {alpha}"});
  run.runs(run_or_follow);
  run.option("--out", &typed.out, "DIR", "Where the results go", {.required = true});
  run.flag("--local", &typed.local, "Use a private grid on this machine, as when nobody is logged in");
  run.takes_job();
  add_fetch_options(run);

  const Subcommand submit =
      traygrid.add("submit", "Submit a job and print its number",
                   {"traygrid submit fbp scan.h5 --center 1023.5",
                    "job=$(traygrid submit --array 1-100 --input sim.sh -- ./sim.sh {index})"});
  submit.runs(submit_job);
  submit.option("--out", &typed.out, "DIR", "A folder under --shared, for an app to write its outputs to");
  submit.takes_job();
  add_rerun_command(traygrid);

  const Subcommand wait = traygrid.add_for_jobs(
      "wait", "Show the progress of jobs until they end",
      {"traygrid wait 7", "traygrid wait 7 --out results", "traygrid wait --name 'sweep-*'"});
  wait.runs(wait_for_jobs);
  wait.option("--out", &typed.out, "DIR",
              "Then fetch the results into this folder; those of several jobs into DIR/job-N");
  add_fetch_options(wait, {.needs = "--out"});

  const Subcommand fetch =
      traygrid.add_for_job("fetch", "Download what a job has made so far",
                           {"traygrid fetch 7 --out results", "traygrid fetch 7 --out results --delete",
                            "traygrid fetch 7 --merge result.json > table.csv"});
  fetch.runs(fetch_job);
  fetch.option("--out", &typed.out, "DIR", "Where the results go");
  add_fetch_options(fetch);
}

}  // namespace traygrid::cli
