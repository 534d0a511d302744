#include "cli/options.hpp"

#include <fmt/format.h>

#include "common/base/file_options.hpp"

namespace traygrid::cli {

CLI::Validator one_of(const std::vector<std::string>& choices) {
  return CLI::IsMember(choices).description("");
}

void add_command_options(CLI::App& command, JobOptions& job) {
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
  add("--collect", job.collect, "GLOB", "Files to bring back; quote the pattern");
  add("--collect-optional", job.collect_optional, "GLOB", "Files to bring back if they are there");
  add("--env", job.env, "NAME=VALUE", "A variable for the pack's environment");
  add("--software", job.software, "ARCHIVE",
      "A packed conda environment, or any tree with a bin/, to put on PATH");
  add("--checkpoint", job.checkpoint, "GLOB",
      "Files to save while a pack runs, and restore for its next attempt");
  add("--checkpoint-every", job.checkpoint_every, "TIME", "How often they are saved [15m]");
  command.add_flag("--network", job.network, "Let packs reach the network, on workers whose owners allow it")
      ->group("For commands");
}

void add_job_options(CLI::App& command, JobOptions& job) {
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return command.add_option(flag, target, help)->type_name(value)->group("For every job");
  };
  add("--name", job.name, "TEXT", "What to call the job");
  add("--cpus", job.cpus, "N", "Cores for each pack [1 for a command]; for an app under --local, in all");
  add("--gpus", job.gpus, "N", "GPUs for each pack");
  add("--memory", job.memory, "SIZE", "Memory that each pack needs, such as 4G; a command may use no more");
  add("--os", job.os, "linux|windows|any", "Run only on this system [a command: the one here; an app: any]");
  add("--needs", job.tags, "TAG", "Run only on workers with this tag")->allow_extra_args(false);
  add("--shared", job.shared, "PATH[:rw]",
      "Read inputs under this folder in place, on workers that --share it")
      ->allow_extra_args(false);
  add("--backend", job.backend, "NAME", "Force an app's compute path: cuda, opencl, openmp or serial");
  add("--priority", job.priority, "N", "Higher goes first; only admins go above 0 [0]");
  add("--timeout", job.timeout, "TIME", "Fail a pack that runs longer, such as 30m [none]");
  add("--retries", job.retries, "N", "How often a failed pack is tried again [2]");
  add("--max-failures", job.max_failures, "N",
      "Stop after so many failed packs; 0 for never [20 if none is done]");
  add("--replicas", job.replicas, "N", "Run each pack on N machines, and accept what most agree on [1]");
  add("--after", job.after, "JOB", "Begin only once that job is done; may be repeated")
      ->allow_extra_args(false)
      ->delimiter(',');
  command.add_flag("--no-duplicates", job.no_duplicates, "Never run a second copy of a slow pack")
      ->group("For every job");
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

void add_app_option(CLI::App& command, const Option& option, JobOptions& job) {
  std::string help = option.help;
  if (!option.choices.empty()) help += fmt::format(": {}", fmt::join(option.choices, ", "));
  if (option.fallback) help += fmt::format(" [{}]", to_string(*option.fallback));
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
  CLI::Option* added = takes_several_files(option) ? command.add_option_function(flag, take_all, help)
                                                   : command.add_option_function(flag, take, help);
  added->type_name(option.placeholder.substr(0, option.placeholder.find("...")))->required(option.required);
}

}  // namespace traygrid::cli
