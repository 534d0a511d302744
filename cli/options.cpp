#include "cli/options.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::cli {

namespace {

std::string described(std::string help, const std::vector<std::string>& choices,
                      const std::string& fallback) {
  if (!choices.empty()) help += fmt::format(": {}", fmt::join(choices, ", "));
  return fallback.empty() ? help : fmt::format("{} [{}]", help, fallback);
}

}  // namespace

CLI::Validator one_of(const std::vector<std::string>& choices) {
  return CLI::IsMember(choices).description("");
}

CLI::Validator not_empty() {
  return {[](const std::string& value) { return value.empty() ? "it must not be empty" : ""; }, ""};
}

void add_job_option(CLI::App& command, std::string_view name, JobOptions& job) {
  const JobOption& option = *std::ranges::find(job_options(), name, &JobOption::name);
  const std::function take = [&](const std::vector<std::string>& values) { job.typed[option.name] = values; };
  CLI::Option* added = nullptr;
  if (option.type != JobOption::Type::flag) {
    added = command
                .add_option_function("--" + option.name, take,
                                     described(option.help, option.choices, option.fallback))
                ->type_name(option.placeholder);
    if (option.takes_several())
      added->allow_extra_args(option.scope == JobOption::Scope::command);
    else
      added->expected(1)->allow_extra_args(false);
  } else if (option.fallback.empty()) {
    added = command.add_flag_callback(
        "--" + option.name, [take] { take({""}); }, option.help);
  } else {
    added = command.add_flag_callback(
        "--no-" + option.name, [take] { take({""}); },
        "Do not " + lower_case(option.help.substr(0, 1)) + option.help.substr(1));
  }
  added->group(option.scope == JobOption::Scope::command ? "For commands" : "For every job");
}

void add_job_options(CLI::App& command, JobOptions& job) {
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return command.add_option(flag, target, help)->type_name(value)->group("For commands");
  };
  add("--array", job.array, "1-100", "One pack for each number, which fills {index}; also 0-90:10 or 1,5,9");
  add("--table", job.table, "FILE", "One pack for each row of a CSV or TSV file, which fills {column}");
  add("--decimal-comma", job.decimal_comma, "convert|keep",
      "Whether a table's 0,5 reaches the command as 0.5, or as it is")
      ->check(one_of({"convert", "keep"}));
  add("--encoding", job.encoding, "NAME", "The table's encoding, such as windows-1250 or shift_jis");
  add("--input", job.inputs, "PATH",
      "A file or folder to put in the pack's working folder; job:12/PATH names another job's result");
  add("--software", job.software, "ARCHIVE",
      "A packed conda environment, or any tree with a bin/, to put on PATH");
  add("--requirements", job.requirements, "FILE",
      "A requirements.txt: workers get Python with these packages");
  add("--conda", job.conda, "FILE", "An environment.yml: workers get these conda packages");
  for (const JobOption& option : job_options()) add_job_option(command, option.name, job);
}

void add_selection_options(CLI::App& command, JobSelection& selection) {
  command.add_option("jobs", selection.ids, "The jobs' numbers")->type_name("JOB");
  command
      .add_option("--state", selection.states,
                  "Only those waiting, running, paused, done, failed or cancelled")
      ->type_name("STATE")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(one_of({"waiting", "running", "paused", "done", "failed", "cancelled"}));
  command.add_option("--name", selection.name, "Only those of this name, which may have * and ?")
      ->type_name("PATTERN")
      ->check(not_empty());
  command.add_option("--user", selection.user, "Only those of this user")
      ->type_name("NAME")
      ->check(not_empty());
}

void add_watch_options(CLI::App& command, Invocation& typed) {
  WatchOptions& watch = typed.watch;
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return command.add_option(flag, target, help)->type_name(value)->check(not_empty());
  };
  add("folder", watch.folder, "FOLDER",
      "Where files or scans arrive. {file}, {name}, {stem} and {path} stand for each")
      ->required();
  add("--match", watch.patterns, "GLOB", "Which of them count, such as '*.h5', 'scan_*/' or '**/*.tif' [*]")
      ->allow_extra_args(false);
  add("--out", typed.out, "DIR", "Fetch each one's results into DIR/NAME");
  command.add_flag("--delete", typed.then_delete, "Once they are on disk, delete its jobs from the master");
  command.add_flag("--overwrite", typed.overwrite,
                   "Delete the results of a file's older contents, instead of moving them to replaced-N");
  add("--settle", watch.settle, "TIME", "How long it must stay unchanged [5s for a file, 10s for a scan]");
  add("--wait-for", watch.marker, "PATH", "A file that says that it is complete, such as '{file}.done'");
  command.add_flag("--skip-existing", watch.skip_existing, "Leave alone what is there at the first start");
  command.add_flag("--once", watch.once, "Deal with what is there, and then end");
  add("--watch-name", watch.name, "NAME",
      "Under which the grid remembers what has had a job [the folder, and what is run]");
  command.add_flag("--then")->description("Begin a further step, which can take job:{previous}/PATH");
  const auto refuse_following = [] {
    throw bad_input("watch waits until a scan is complete, which leaves nothing to --follow: leave that out");
  };
  command.add_flag_callback("--follow", refuse_following)->group("");
}

void add_pilot_options(CLI::App& command, PilotOptions& pilot) {
  constexpr int most_pilots = 10'000;
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return command.add_option(flag, target, help)->type_name(value);
  };
  add("--join", pilot.invite, "INVITE", "A file that holds a worker invite [made through an admin's login]")
      ->envname("TRAYGRID_WORKER_INVITE");
  add("--max-pilots", pilot.max_pilots, "N", "The most at once, running or queued [10]")
      ->check(CLI::Range(1, most_pilots).description(""));
  add("--max-queued", pilot.max_queued, "N", "The most that wait in Slurm's queue [4]")
      ->check(CLI::Range(1, most_pilots).description(""));
  add("--wall-time", pilot.wall_time, "TIME", "Of each pilot, such as 4h [the partition's default]");
  add("--idle", pilot.idle, "TIME", "A pilot leaves after so long without work [1m]");
  add("--poll", pilot.poll, "TIME", "How often to ask the master and Slurm [10s]");
  command
      .add_option_function<std::string>(
          "--relay", [&pilot](const std::string& place) { pilot.relay = place; },
          "Let nodes reach the master through this machine [its name, and any port]")
      ->type_name("[HOST][:PORT]")
      ->expected(0, 1);
  add("--name", pilot.name, "NAME", "What these pilots are called; one for each kind [pilot]");
  add("--data", pilot.data, "DIR", "A folder that the nodes see too [~/.local/share/traygrid/pilots/NAME]");
  for (CLI::Option* option :
       {add("--tag", pilot.tags, "TAG", "Something that jobs can ask for with --needs"),
        add("--share", pilot.shares, "DIR[:rw]", "Let packs read this folder, or also write to it"),
        add("--sandbox", pilot.sandbox, "MODE", "on, namespaces, landlock or off [on]")
            ->check(one_of({"on", "namespaces", "landlock", "off"})),
        command.add_flag("--allow-network", pilot.allow_network,
                         "Let packs that ask for it reach the network"),
        add("--scratch", pilot.scratch, "DIR", "Where on a node packs run [$SLURM_TMPDIR, $TMPDIR or /tmp]"),
        add("--cache-size", pilot.cache_size, "SIZE", "How much of past packs' inputs to keep there [20G]")})
    option->group("For the workers");
}

void add_follow_options(CLI::App& command, FollowOptions& following) {
  constexpr int most_views = 100'000;
  CLI::Option* const follow =
      command.add_flag("--follow", following.is_on,
                       "Take a folder of TIFFs or an HDF5 file while it is written, and show live.png");
  for (CLI::Option* option :
       {command
            .add_option("--views", following.views,
                        "How many views the scan will have, if its angles do not tell")
            ->type_name("N")
            ->check(CLI::Range(2, most_views).description("")),
        command
            .add_option("--quiet", following.quiet,
                        "End a scan that may be incomplete after so long a silence [60s]")
            ->type_name("TIME"),
        command
            .add_option("--linger", following.linger,
                        "Wait so long after a complete scan, for more flats and darks")
            ->type_name("TIME")})
    option->needs(follow)->group("For a scan that is being written");
  follow->group("For a scan that is being written");
}

void add_app_option(CLI::App& command, const Option& option, JobOptions& job) {
  const std::string help =
      described(option.help, option.choices, to_string(option.fallback.value_or(std::string())));
  if (option.type == Option::Type::flag) {
    command.add_flag_callback(
        "--" + option.name, [&job, name = option.name] { job.app_options[name]; }, help);
    return;
  }
  const std::function<void(const std::string&)> take = [&job, name = option.name](const std::string& text) {
    job.app_options[name] = text;
  };
  // No argument can hold a zero byte, so that parts them.
  const std::function<void(const std::vector<std::string>&)> take_all = [take, &command](
                                                                            std::vector<std::string> names) {
    // In "--trajectory a.xtc a.pqr --out map", the list has swallowed the app's own argument.
    for (CLI::Option* argument : command.get_options()) {
      if (!argument->get_positional() || !argument->get_required() || !argument->empty() || names.size() < 2)
        continue;
      argument->add_result(names.back())->run_callback();
      names.pop_back();
    }
    take(fmt::format("{}", fmt::join(names, std::string(1, '\0'))));
  };
  const std::string flag = option.positional ? option.name : "--" + option.name;
  CLI::Option* added = option.takes_several_files() ? command.add_option_function(flag, take_all, help)
                                                    : command.add_option_function(flag, take, help);
  added->type_name(option.placeholder.substr(0, option.placeholder.find("...")))->required(option.required);
}

}  // namespace traygrid::cli
