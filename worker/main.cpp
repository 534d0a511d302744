#include <CLI/CLI.hpp>

#include "common/base/error.hpp"
#include "common/command_line.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/footprint.hpp"
#include "common/os/host.hpp"
#include "common/program.hpp"
#include "common/protocol/enum_names.hpp"
#include "common/protocol/shares.hpp"
#include "common/protocol/submission.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/worker.hpp"
#include "worker/doctor/doctor.hpp"
#include "worker/idle/control.hpp"
#include "worker/idle/platform.hpp"
#include "worker/launcher/invite_argument.hpp"
#include "worker/membership/identity.hpp"
#include "worker/sandbox/sandbox.hpp"
#include "worker/update/launch.hpp"
#include "worker/update/trial.hpp"
#include "worker/update/trusted_key.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

// The options that need more than copying to become settings.
struct Typed {
  std::string data;
  std::vector<std::string> backends{"cuda", "opencl", "openmp", "serial"};
  std::string cache_size = "20G";
  std::string sandbox = "on";
  std::string priority = "idle";
  std::optional<std::string> master_blobs;
  bool quiet = false;
  bool end_with_parent = false;
  std::string socket;
  idle::Request request;
  bool json = false;
  std::string key;
};

void declare_rules(CLI::App& app, idle::Choices& rules) {
  const auto declare = [&](const std::string& name, const char* type, const char* help) {
    app.add_option_function<std::string>(
           "--" + name, [&rules, name](const std::string& text) { rules[name] = text; }, help)
        ->type_name(type)
        ->group("The owner's rules");
  };
  declare("when", "idle|always", "When to compute [idle where a desktop is installed, else always]");
  for (const idle::RuleText& rule : idle::rule_texts()) declare(rule.name, rule.type, rule.help);
}

// All but the last are for a worker that runs already.
void declare_commands(CLI::App& app, Typed& typed) {
  const auto declare = [&](const char* name, const char* help) {
    CLI::App* command = app.add_subcommand(name, help)->fallthrough();
    command->add_flag("--json", typed.json, "Print the status as JSON");
    return command;
  };
  app.require_subcommand(0, 1);
  app.add_option("--socket", typed.socket, "Where every account's tray and these commands reach the worker")
      ->type_name("PATH");
  declare("status", "Say what the worker is doing, and its rules");
  declare("pause", "Stop computing")
      ->add_option("time", typed.request.value, "Such as 1h, or tomorrow [until resumed]");
  declare("finish", "Let the packs that have begun end, and then pause until resumed");
  declare("resume", "End a pause");
  CLI::App* set = declare("set", "Change one of the owner's rules, now and for good");
  set->add_option("rule", typed.request.name, "Such as hours")->required();
  set->add_option("value", typed.request.value, "Such as nights,weekends")->required();
  declare("reset", "Undo what 'set' and the tray have changed");
  declare("leave", "Take this machine off the grid, and delete its credential and cache");
  app.add_subcommand("doctor",
                     "Try the sandbox, the GPUs, idleness and the link to the master, and print a report")
      ->fallthrough()
      ->footer(
          "It takes the worker's own options, such as --data, --config and --sandbox.\n"
          "Exit status: 0 if all is well, 1 if a check of this machine fails, 3 if only the master's does.");
  app.add_subcommand("trust", "Take releases and plug-ins under this key from now on, and under no other")
      ->fallthrough()
      ->add_option("key", typed.key, "The grid's public release key, as its admin gives it to you")
      ->required();
}

void declare_sandbox(CLI::App& app, std::string& mode) {
  std::vector<std::string> modes{"on"};
  for (const sandbox::Method method : sandbox::methods()) modes.emplace_back(name_of(method));
  modes.emplace_back("off");
  app.add_option("--sandbox", mode,
                 CLI::detail::join(modes, ", ") + ", with which packs can do all that this account can [on]")
      ->type_name("MODE")
      ->check(CLI::IsMember(modes).description(""));
}

void declare_options(CLI::App& app, agent::Settings& settings, Typed& typed) {
  app.add_option("--join", settings.invite,
                 "A worker invite, a file that holds one, or - for stdin; needed once")
      ->type_name("INVITE")
      ->envname(launcher::invite_variable);
  app.add_option("--data", typed.data,
                 "Where its identity, cache and results live [~/.local/share/traygrid/worker]")
      ->type_name("DIR");
  app.add_option("--name", settings.name, "What the grid calls this machine, from now on [the host's name]")
      ->type_name("NAME");
  app.add_option("--machine", settings.machine,
                 "Workers with the same one have one vote among replicas [this host]")
      ->type_name("NAME");
  app.add_option("--tag", settings.tags, "Something that jobs can ask for with --needs; may be repeated")
      ->type_name("TAG");
  app.add_option("--backends", typed.backends, "The compute paths to try, such as openmp,serial [all]")
      ->type_name("LIST")
      ->delimiter(',');
  app.add_option("--cache-size", typed.cache_size, "How much of past packs' inputs to keep [20G]")
      ->type_name("SIZE");
  app.add_option("--share", settings.shares,
                 "Let packs read this folder, or with :rw also write to it; may be repeated")
      ->type_name("DIR[:rw]");
  declare_sandbox(app, typed.sandbox);
  app.add_flag("--allow-network", settings.confinement.allow_network,
               "Let the packs of jobs that ask for it reach the network");
  app.add_option("--priority", typed.priority, "Of packs, for processor and disk: idle or normal [idle]")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"idle", "normal"}).description(""));
  app.add_flag("--quiet", typed.quiet, "Log only warnings");
  app.add_option("--planner", typed.master_blobs)->group("");
  app.add_flag("--late-blobs", settings.late_blobs)->group("");
  app.add_flag("--end-with-parent", typed.end_with_parent)->group("");
  app.add_flag("--throwaway", settings.is_throwaway)->group("");
  app.add_flag("--no-apps", settings.needs_no_apps)->group("");
  app.footer("Example:\n  traygrid-worker --join worker.invite --cpus 4 --tag scratch-ssd");
}

void declare_updates(CLI::App& app, update::Settings& settings) {
  const auto set_switch = [&](const std::string& text) { settings.enabled = text == "on" || text == "true"; };
  const auto set_interval = [&](const std::string& text) {
    settings.interval = parse_duration(text);
    if (settings.interval.count() == 0) throw bad_input("--update-every must be longer than zero");
  };
  app.add_option_function<std::string>("--updates", set_switch,
                                       "Whether to take the master's signed releases [on]")
      ->type_name("on|off")
      ->check(CLI::IsMember({"on", "off", "true", "false"}).description(""));
  app.add_option_function<std::string>("--update-every", set_interval, "How often to ask for one [5m]")
      ->type_name("TIME");
  app.add_flag("--join-only", settings.join_only, "Join, and leave the work to a service that starts later");
  app.add_flag("--trial", settings.trial)->group("");
}

// Each of these makes the worker a pilot.
void declare_pilot(CLI::App& app, std::optional<agent::PilotSettings>& pilot) {
  const auto declare = [&](const char* flag, const char* help, auto take) {
    return app
        .add_option_function<std::string>(
            flag, [&pilot, take](const std::string& text) { take(pilot ? *pilot : pilot.emplace(), text); },
            help)
        ->type_name("TIME")
        ->group("In a cluster's job, where it leaves the grid when it stops");
  };
  declare("--wall-time", "Take only packs that can end or checkpoint in this time, and stop within it",
          [](auto& settings, const std::string& text) { settings.wall_time = parse_duration(text); });
  declare("--leave-when-idle", "Stop after so long without work",
          [](auto& settings, const std::string& text) { settings.idle_time = parse_duration(text); });
  declare("--pilot-group", "", [](auto& settings, const std::string& text) {
    settings.group = text;
  })->group("");
}

int work(const agent::Settings& settings, bool end_with_parent, char** argv) {
  const std::stop_token stop = stop_token_of_process(end_with_parent || settings.updates.trial);
  try {
    settings.updates.trial ? update::stand_trial(settings.data, stop) : agent::run_worker(settings, stop);
  } catch (const update::Relaunch&) {
    if (!stop.stop_requested()) return update::return_to_launcher(settings.data, argv);
  }
  return exit_status::done;
}

fs::path data_of(const Typed& typed) {
  return fs::absolute(typed.data.empty() ? data_folder() / "worker" : fs::path(typed.data));
}

// This goes by the data folder and not by the socket, which may be open to every account of the machine.
int trust_key(const Typed& typed) {
  const fs::path data = data_of(typed);
  if (!load_identity(data))
    throw bad_input("no worker has joined from {}: give its folder with --data, as the account that runs it",
                    data.string());
  update::TrustedKey(data).accept(typed.key);
  return exit_status::done;
}

void complete(agent::Settings& settings, const Typed& typed) {
  settings.data = data_of(typed);
  for (const std::string& name : typed.backends) settings.backends.push_back(parse_backend(name));
  if (settings.updates.join_only) settings.backends = {Backend::serial};  // No driver need be woken.
  settings.cache_bytes = parse_size(typed.cache_size);
  settings.master_blobs = typed.master_blobs;
  settings.rules.emplace("when", idle::has_desktop() ? "idle" : "always");
  if (!typed.socket.empty()) settings.socket = fs::absolute(typed.socket);
  for (std::string& share : settings.shares) {
    const bool writable = share.ends_with(":rw");
    share = share_name(writable ? share.substr(0, share.rfind(':')) : share);
    if (writable) settings.confinement.writable_shares.push_back(share);
  }
  if (typed.sandbox != "on") settings.confinement.wanted = enum_named<sandbox::Method>(typed.sandbox);
  settings.confinement.idle_priority = typed.priority == "idle";
  if (settings.name) check_label("--name", *settings.name);
  for (const std::string& tag : settings.tags) check_label("--tag", tag);
}

int run(int argc, char** argv) {
  const auto pasted_invite = launcher::move_invite_to_environment(argc, argv);
  agent::Settings settings;
  settings.updates.arguments.assign(argv + 1, argv + argc);
  Typed typed;
  CLI::App app("Computes packs for a Traygrid master.", "traygrid-worker");
  declare_updates(app, settings.updates);
  declare_options(app, settings, typed);
  declare_rules(app, settings.rules);
  declare_pilot(app, settings.pilot);
  declare_commands(app, typed);
  if (const auto status = parse_server_options(app, argc, argv)) return *status;
  if (app.got_subcommand("doctor")) {
    const bool names_worker = app.count("--config") > 0 || !typed.data.empty();
    if (const auto file = names_worker ? std::nullopt : doctor::installed_settings()) {
      std::string option = "--config=" + file->string();
      std::vector<char*> words(argv, argv + argc);
      words.insert(words.begin() + 1, option.data());
      return run(argc + 1, words.data());
    }
    complete(settings, typed);
    return doctor::examine(settings, app.get_config_ptr()->as<std::string>(),
                           idle::sockets_to_try(typed.socket, typed.data), stop_token_of_process(false));
  }
  if (pasted_invite) settings.invite = pasted_invite;
  if (app.got_subcommand("trust")) return trust_key(typed);
  if (!app.get_subcommands().empty()) {
    typed.request.verb = enum_named<idle::Verb>(app.get_subcommands().front()->get_name()).value();
    idle::run_command(idle::sockets_to_try(typed.socket, typed.data), typed.request, typed.json);
    return exit_status::done;
  }
  complete(settings, typed);
  if (typed.quiet) log::keep_to_warnings();
  files_must_last = !settings.is_throwaway;
  return work(settings, typed.end_with_parent, argv);
}

}  // namespace
}  // namespace traygrid

int main(int argc, char** argv) {
  traygrid::share_one_heap();
  return traygrid::run_program("traygrid-worker", [&] { return traygrid::run(argc, argv); });
}
