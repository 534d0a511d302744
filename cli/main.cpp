// The traygrid command line.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/plugins/commands.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/error.hpp"
#include "common/program.hpp"
#include "common/protocol/json.hpp"
#include "common/text/printable.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli {
namespace {

using Examples = std::vector<std::string>;

std::string footer(const Examples& examples) {
  return fmt::format("Examples:\n  {}", fmt::join(examples, "\n  "));
}

// The parser would take a path or pattern that is wholly in brackets for a list.
void shield_brackets(std::vector<std::string>& arguments) {
  bool among_paths = false;
  for (std::string& argument : arguments) {
    if (argument.starts_with("--"))
      among_paths = argument.starts_with("--collect") || argument == "--checkpoint" ||
                    argument == "--input" || argument == "--match";
    if (!argument.starts_with('[') || !argument.ends_with(']')) continue;
    if (std::error_code absent; among_paths || std::filesystem::exists(argument, absent))
      argument.insert(0, "./");
  }
}

// This is for scripts/job_options.py.
void print_job_options() {
  print(to_json(job_options()));
  throw CLI::Success();
}

class CommandLine {
 public:
  explicit CommandLine(Invocation& typed) : typed_(typed) {
    app_.allow_windows_style_options(false);
    app_.set_version_flag("--version", TRAYGRID_VERSION);
    app_.add_flag("--json", typed.json, "Print JSON instead of tables");

    app_.add_flag_callback("--job-options", print_job_options)->group("");
    app_.require_subcommand(0, 1);
    app_.footer(footer(
        {"traygrid run fbp scan.h5 --out scan", command_app().examples.front(), "traygrid run --help"}));
    add_job_commands();
    add_watch_command();
    add_steering_commands();
    add_looking_commands();
    add_access_commands();
    add_admin_commands();
    add_user_commands();
    add_worker_commands();
    add_release_commands();
    add_plugin_commands();
    add_pilot_commands();
  }

  // Each further step of a watch is read as a command line of its own, which may also have watch's options.
  int run(const std::vector<std::string>& arguments) {
    const auto first = std::ranges::find_if(arguments, [](const auto& word) { return word != "--json"; });
    const bool is_watch = first != arguments.end() && *first == "watch";
    auto then = is_watch ? std::ranges::find(arguments, "--then") : arguments.end();
    if (const auto status = read({arguments.begin(), then})) return *status;
    while (is_watch) {
      typed_.watch.steps.push_back(std::exchange(typed_.job_options, {}));
      if (then == arguments.end()) break;
      const auto start = std::next(then);
      then = std::find(start, arguments.end(), "--then");
      std::vector<std::string> step{"watch", typed_.watch.folder};
      step.insert(step.end(), start, then);
      if (const auto status = CommandLine(typed_).read(std::move(step))) return *status;
    }
    if (chosen_ != nullptr) return chosen_(typed_);
    print(app_.help());
    return exit_status::bad_input;
  }

 private:
  // Gives an exit status if it has printed help. What follows the first `--` is the user's command, or is for
  // sbatch, and the parser never sees it.
  std::optional<int> read(std::vector<std::string> arguments) {
    const auto dashes = std::ranges::find(arguments, "--");
    const bool takes_command = std::any_of(arguments.begin(), dashes, [](const std::string& word) {
      return word == "submit" || word == "run" || word == "rerun" || word == "watch";
    });
    const bool is_pilot = !arguments.empty() && arguments.front() == "pilot";
    if (dashes != arguments.end() && (takes_command || is_pilot)) {
      (is_pilot ? typed_.pilot.sbatch_arguments : typed_.job_options.argv)
          .assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    shield_brackets(arguments);
    try {
      parse(arguments);
    } catch (const CLI::Success& help) {
      std::ostringstream text;  // It holds what plug-ins say of themselves.
      const int status = app_.exit(help, text);
      print(printable(text.str(), "\n"));
      return status;
    } catch (const CLI::ParseError& error) {
      throw bad_input("{}; {}", error.what(), advice(error, takes_command));
    }
    return std::nullopt;
  }

  // Plug-ins take time to learn of, so that is left until a command line cannot be read without them.
  void parse(const std::vector<std::string>& arguments) {
    try {
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::ParseError& error) {
      const bool wants_help = dynamic_cast<const CLI::Success*>(&error) != nullptr;
      if (!learn_tested_plugin() && !learn_published_plugins(wants_help)) throw;
      typed_.job_options.app_options.clear();
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    }
  }

  bool learn_tested_plugin() {
    CLI::App& test = *app_.get_subcommand("app")->get_subcommand("test");
    if (!test.parsed() || typed_.plugin.empty()) return false;
    JobOptions& job = typed_.job_options;
    for (const Option& option : job.plugin.emplace(describe_plugin(typed_)).options)
      add_app_option(test, option, job);
    return true;
  }

  bool learn_published_plugins(bool wants_help) {
    const char* const otherwise = app_.got_subcommand("watch") ? "watch" : "submit";
    CLI::App& command = *app_.get_subcommand(app_.got_subcommand("run") ? "run" : otherwise);
    const std::vector<std::string> unread = command.remaining();
    const bool may_name_one = !unread.empty() && std::islower(static_cast<unsigned char>(unread[0][0])) != 0;
    const bool lists_apps = wants_help && command.get_subcommands().empty();
    if (!command.parsed() || !typed_.job_options.argv.empty() || !(may_name_one || lists_apps)) return false;
    try {
      for (const AppDescription& app : published_plugins(typed_)) add_form(command, app, true);
    } catch (const Error& error) {
      if (may_name_one) throw;
      say("The grid's plug-ins are not listed: {}", error.what());
    }
    return true;
  }

  std::string advice(const CLI::ParseError& error, bool takes_command) const {
    const auto chosen = app_.get_subcommands();
    const std::string help =
        fmt::format("see 'traygrid {}--help'", chosen.empty() ? "" : chosen.front()->get_name() + ' ');
    const bool extra_words = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    return takes_command && extra_words
               ? "'traygrid apps' lists the apps, and your own command goes after --; " + help
               : help;
  }

  CLI::App& add(const char* name, Command* action, const char* help, const Examples& examples) {
    CLI::App& command = *app_.add_subcommand(name, help)->footer(footer(examples));
    command.add_flag("--json", typed_.json, "Print JSON instead of tables");
    command.final_callback([this, action] { chosen_ = action; });
    return command;
  }

  CLI::App& add_for_job(const char* name, Command* action, const char* help, const Examples& examples) {
    CLI::App& command = add(name, action, help, examples);
    command.add_option("job", typed_.job.value, "The job's number")->type_name("JOB")->required();
    return command;
  }

  CLI::App& add_for_jobs(const char* name, Command* action, const char* help, const Examples& examples) {
    CLI::App& command = add(name, action, help, examples);
    add_selection_options(command, typed_.selection);
    return command;
  }

  void add_job_forms(CLI::App& command) {
    JobOptions& job = typed_.job_options;

    add_job_options(command, job);
    command.require_subcommand(0, 1);
    for (const AppDescription& app : describe_apps()) add_form(command, app, false);
  }

  void add_form(CLI::App& command, const AppDescription& app, bool is_plugin) {
    JobOptions& job = typed_.job_options;
    CLI::App& form = *command.add_subcommand(app.name, app.summary)->group("Apps")->fallthrough();
    form.footer(fmt::format("The options of 'traygrid {} --help' apply too.\n\n{}", command.get_name(),
                            app.examples.empty() ? "" : footer(app.examples)));
    form.final_callback([&job, name = app.name, plugin = is_plugin ? std::optional(app) : std::nullopt] {
      job.app = name;
      job.plugin = plugin;
    });
    for (Option option : app.options) {
      if (option.positional && command.get_name() == "watch") option.required = false;  // It is the new file.
      add_app_option(form, option, job);
    }
    if (app.name == "fbp" && command.get_name() != "watch") add_follow_options(form, typed_.following);
  }

  void add_watch_command() {
    CLI::App& watch =
        add("watch", command::watch, "Submit a job for each new file or scan in a folder, until Ctrl-C",
            {"traygrid watch incoming --match '*.h5' --out volumes fbp --center 1023.5",
             "traygrid watch incoming --input fit.sh --collect '{stem}.json' --out fits -- ./fit.sh {file}",
             "traygrid watch incoming --out sizes fbp --then --input job:{previous}/volume.mrc -- wc -c "
             "volume.mrc"});
    add_watch_options(watch, typed_);
    add_job_forms(watch);
  }

  void add_job_commands() {
    CLI::App& run = add("run", command::run, "Submit a job, show its progress and fetch its results",
                        {"traygrid run fbp scan.h5 --out scan",
                         "traygrid run --array 1-100 --out squares -- python3 -c 'print({index} ** 2)'",
                         "traygrid run --table params.csv --input sim.sh --collect 'out/*' --out results -- "
                         "./sim.sh {alpha}"});
    run.add_option("--out", typed_.out, "Where the results go")->type_name("DIR")->required();
    run.add_flag("--local", typed_.local, "Use a private grid on this machine, as when nobody is logged in");
    CLI::App& submit = add("submit", command::submit, "Submit a job and print its number",
                           {"traygrid submit fbp scan.h5 --center 1023.5",
                            "job=$(traygrid submit --array 1-100 --input sim.sh -- ./sim.sh {index})"});
    submit.add_option("--out", typed_.out, "A folder under --shared, for an app to write its outputs to")
        ->type_name("DIR");
    add_job_forms(run);
    add_job_forms(submit);
    CLI::App& rerun =
        add_for_job("rerun", command::rerun,
                    "Submit a job again, with its inputs as they are now, and print the new number",
                    {"traygrid rerun 7", "traygrid rerun 7 --failed --memory 8G",
                     "traygrid rerun 7 -- ./sim.sh --fine {index}"});
    rerun.add_flag("--failed", typed_.only_failed,
                   "Run only the packs that are not done; the new job inherits the others");
    add_job_options(rerun, typed_.job_options);
    CLI::App& wait =
        add_for_jobs("wait", command::wait, "Show the progress of jobs until they end",
                     {"traygrid wait 7", "traygrid wait 7 --out results", "traygrid wait --name 'sweep-*'"});
    wait.add_option("--out", typed_.out,
                    "Then fetch the results into this folder; those of several jobs into DIR/job-N")
        ->type_name("DIR");
    CLI::App& fetch =
        add_for_job("fetch", command::fetch, "Download what a job has made so far",
                    {"traygrid fetch 7 --out results", "traygrid fetch 7 --out results --delete",
                     "traygrid fetch 7 --merge result.json > table.csv"});
    fetch.add_option("--out", typed_.out, "Where the results go")->type_name("DIR");
    for (CLI::App* fetching : {&run, &wait, &fetch}) {
      fetching
          ->add_option(
              "--merge", typed_.merge,
              "Join this JSON or CSV of each pack, or stdout, with the parameters, as DIR/merged.csv")
          ->type_name("FILE");
      fetching
          ->add_flag("--delete", typed_.then_delete,
                     "Once the results are on disk, delete the job from the master")
          ->needs("--out");
      fetching
          ->add_flag("--overwrite", typed_.overwrite,
                     "Delete another job's results, and files in the way, instead of moving them to "
                     "DIR/replaced-N")
          ->needs("--out");
    }
    wait.get_option("--merge")->needs("--out");
  }

  void add_steering_commands() {
    add_for_job("pause", command::pause, "Free a job's slots until it is resumed; finished packs are kept",
                {"traygrid pause 7"});
    add_for_job("resume", command::resume, "Let a paused job go on", {"traygrid resume 7"});
    add_for_job("priority", command::priority, "Change a job's priority",
                {"traygrid priority 7 10", "traygrid priority 7 -1"})
        .add_option("priority", typed_.priority, "Higher goes first; only admins go above 0")
        ->type_name("N")
        ->required();
    add_for_job("retry", command::retry, "Run a job's failed packs again", {"traygrid retry 7"});
    add_for_jobs("cancel", command::cancel, "Stop jobs; their finished packs can still be fetched",
                 {"traygrid cancel 7 8", "traygrid cancel --state waiting"});
    add_for_jobs("delete", command::remove, "Stop jobs and remove them, with their results, for good",
                 {"traygrid delete 7", "traygrid delete --state failed,cancelled --name 'test*'"});
  }

  void add_looking_commands() {
    add_for_job("show", command::show, "Show a job's state, command, inputs, options and failures",
                {"traygrid show 7", "traygrid show 7 --json"});
    add_for_job("why", command::why, "Say why a job waits", {"traygrid why 7"});
    add_for_job("packs", command::packs, "List a job's packs", {"traygrid packs 7 --state failed"})
        .add_option("--state", typed_.state, "Only those waiting, running, done, failed or cancelled")
        ->type_name("STATE")
        ->check(one_of({"waiting", "running", "done", "failed", "cancelled"}));
    CLI::App& logs =
        add_for_job("logs", command::logs, "Print a pack's stdout and stderr",
                    {"traygrid logs 7 42", "traygrid logs 7 42 --follow", "traygrid logs 7 42 --attempt 1"});
    logs.add_option("index", typed_.index, "The pack's index")->type_name("INDEX")->required();
    logs.add_flag("-f,--follow", typed_.follow, "Print them as they come, until the pack has ended");
    logs.add_option("--attempt", typed_.attempt, "Those of an earlier attempt that failed; the first is 1")
        ->type_name("N")
        ->excludes("--follow");
    add_for_jobs("jobs", command::jobs, "List your jobs, newest first; admins see everyone's",
                 {"traygrid jobs", "traygrid jobs --state running --user ada"});
    CLI::App& workers = add("workers", command::workers, "List the lab's machines",
                            {"traygrid workers", "traygrid workers --problems", "traygrid workers --paths"});
    workers.add_flag("--problems", typed_.only_problems, "List only those that need attention, and why");
    workers.add_option("--tag", typed_.tag, "List only those with this tag")->type_name("TAG");
    workers.add_flag("--paths", typed_.with_paths, "List each compute path, and why it is unusable if it is");
    CLI::App& usage =
        add("usage", command::usage, "Show the core and GPU time that you have used; admins see everyone's",
            {"traygrid usage", "traygrid usage --by group --since 90d --csv > quarter.csv"});
    usage.add_option("--by", typed_.by, "user, group or worker [user]")
        ->type_name("WHOM")
        ->check(one_of({"user", "group", "worker"}));
    usage.add_option("--since", typed_.since, "How far to look back [30d]")->type_name("TIME");
    usage.add_flag("--csv", typed_.csv, "Print CSV instead of a table");
    add("storage", command::storage, "Show the room that your files take, and what is left",
        {"traygrid storage"});
    add("apps", command::apps, "List the apps, built in and published",
        {"traygrid apps", "traygrid run fbp --help"});
  }

  void add_access_commands() {
    add("login", command::login, "Use a lab's grid from now on",
        {"traygrid login 'https://grid.lab:7447/#token=...&pin=...'", "traygrid login admin.invite"})
        .add_option("invite", typed_.invite, "An invite, in quotes, or a file that holds one")
        ->type_name("INVITE")
        ->required();
    add("logout", command::logout, "Forget the saved login", {"traygrid logout"});
    CLI::App& open = add("open", command::open, "Show the grid's page in your browser, until Ctrl-C",
                         {"traygrid open", "traygrid open --no-browser --port 8447"});
    open.add_flag("--no-browser", typed_.no_browser, "Only print the link");
    open.add_option("--port", typed_.port, "Where on 127.0.0.1 it is shown [any free port]")
        ->type_name("N")
        ->check(CLI::Range(0, UINT16_MAX).description(""));
  }

  void add_admin_commands() {
    CLI::App& invite = add("invite", command::invite, "Make an invite (admins only)",
                           {"traygrid invite --role user --name ada",
                            "traygrid invite --role worker --name lab-2 --install --uses 12"});
    invite.add_option("--role", typed_.role, "admin, user, worker or metrics [user]")
        ->type_name("ROLE")
        ->check(one_of({"admin", "user", "worker", "metrics"}));
    invite.add_option("--name", typed_.name, "Whose it is; invites with one name see the same jobs")
        ->type_name("NAME")
        ->required();
    invite.add_option("--expires", typed_.expires, "How long it works, such as 90d [for ever]")
        ->type_name("TIME");
    invite.add_option("--uses", typed_.uses, "How many joins or logins it is good for [any number]")
        ->type_name("N");
    invite.add_flag("--returning", typed_.returning,
                    "For whoever last had this name: they get their jobs back");
    invite.add_flag("--install", typed_.install,
                    "Print the line that installs a worker, which lasts a day by default");
    add("tokens", command::tokens, "List the invites' tokens (admins only)", {"traygrid tokens"});
    add("revoke", command::revoke, "Make an invite useless at once (admins only)",
        {"traygrid revoke 12", "traygrid revoke ada"})
        .add_option("token", typed_.name, "A token's number, or a name for all of its tokens")
        ->type_name("TOKEN")
        ->required();
    add("audit", command::audit, "List who changed what, newest first (admins only)",
        {"traygrid audit | head"});
  }

  void add_worker_commands() {
    CLI::App& worker = add("worker", command::worker, "Steer the lab's machines (admins only)",
                           {"traygrid worker drain bench-3", "traygrid worker wake --tag room-12"});
    worker.require_subcommand(1);
    const auto add_action = [&](const char* name, const char* help, const char* example) -> CLI::App& {
      CLI::App& action = *worker.add_subcommand(name, help)->fallthrough();
      action.footer(footer({fmt::format("traygrid worker {} {}", name, example)}));
      action.final_callback([this, name] { typed_.worker_action = name; });
      action.add_option("worker", typed_.name, "Its name or number")->type_name("WORKER");
      action.add_option("--tag", typed_.tag, "Do it to all workers with this tag")->type_name("TAG");
      return action;
    };
    add_action("drain", "Let it finish its packs, and give it no more", "bench-3");
    add_action("disable", "Take its packs away now, and give it no more", "bench-3");
    add_action("enable", "Give it packs again, also if it is benched", "bench-3");
    add_action("reserve", "Give it the packs of one job only, until that ends", "bench-3 7")
        .add_option("job", typed_.job.value, "The job's number")
        ->type_name("JOB");
    add_action("release", "End its reservation", "bench-3");
    add_action("revoke", "Take it off the grid, and make its credential useless", "bench-3");
    add_action("wake", "Have a neighbour send it a Wake-on-LAN packet, if its owner allows that",
               "--tag room-12");
    CLI::App& log = add_action("log", "Show the end of its log, also once it has gone", "bench-3");
    log.remove_option(log.get_option("--tag"));
    log.get_option("worker")->required();
  }

  CLI::App& add_group(const char* name, const char* help, const char* example) {
    return *app_.add_subcommand(name, help)->footer(footer({example}))->require_subcommand(1);
  }

  CLI::App* add_action(CLI::App& group, const char* name, Command* action, const char* help,
                       const char* example) {
    CLI::App* command = group.add_subcommand(name, help);
    command->footer(footer({fmt::format("traygrid {} {} {}", group.get_name(), name, example)}));
    command->add_flag("--json", typed_.json, "Print JSON instead of tables");
    return command->final_callback([this, action] { chosen_ = action; });
  }

  void add_user_commands() {
    add("users", command::users, "List the people, with their shares and caps; a user sees only their own",
        {"traygrid users"});
    UserOptions& options = typed_.user;
    CLI::App& user = add_group("user", "Change or remove a person (admins only)", "traygrid user set --help");
    CLI::App* set = add_action(user, "set", command::user_set, "Change what is named, and nothing else",
                               "ada --group cryo --weight 2 --max-cores 64 --max-gpus none");
    const auto add_setting = [&](const char* flag, auto& target, const char* value, const char* help) {
      return set->add_option(flag, target, help)->type_name(value);
    };
    add_setting("--group", options.group, "NAME|none", "Its members together count as one user");
    add_setting("--weight", options.weight, "W", "Their share beside others', from 0.01 to 1000; at first 1");
    add_setting("--max-cores", options.max_cores, "N|none", "The most cores that their packs hold at once");
    add_setting("--max-gpus", options.max_gpus, "N|none", "The most GPUs that their packs hold at once");
    add_setting("--role", options.role, "admin|user", "The role of all their invites and their sign-on")
        ->check(one_of({"admin", "user"}));
    add_setting("--sign-on", options.sign_on, "NAME|none", "What the lab's single sign-on calls them");
    CLI::App* remove = add_action(user, "remove", command::user_remove,
                                  "End a person's access, and cancel their unfinished jobs; results are kept",
                                  "ada --give-to grace");
    remove->add_option("--give-to", options.give_to, "This user gets their jobs, which go on")
        ->type_name("NAME")
        ->check(not_empty());
    remove->add_flag("--delete-jobs", options.delete_jobs, "Delete their jobs and results, for good")
        ->excludes("--give-to");
    for (CLI::App* command : {set, remove})
      command->add_option("name", typed_.name, "As in 'traygrid users'")->type_name("NAME")->required();
  }

  void add_release_commands() {
    ReleaseOptions& options = typed_.release;
    CLI::App& release =
        add_group("release", "Sign and publish updates of the worker", "traygrid release status");
    CLI::App* keygen =
        add_action(release, "keygen", command::release_keygen, "Make a signing key", "release.key");
    keygen->add_option("key", options.key, "Where it goes; its public half goes to FILE.pub")
        ->type_name("FILE")
        ->required();
    keygen->add_option("--replaces", options.replaced_key, "The present key, which signs its trust over")
        ->type_name("FILE");

    CLI::App* sign =
        add_action(release, "sign", command::release_sign, "Sign the worker in an unpacked tarball",
                   "traygrid-1.2.0-linux-x86_64 --key release.key");
    sign->add_option("folder", options.path, "It gets a release.json")->type_name("DIR")->required();
    sign->add_option("--key", options.key, "The signing key")->type_name("FILE")->required();
    sign->add_option("--platform", options.platform, "What it runs on [as its programs show]")
        ->type_name("NAME");

    CLI::App* publish = add_action(release, "publish", command::release_publish,
                                   "Offer a signed release to the workers (admins only)",
                                   "traygrid-1.2.0-linux-x86_64 --canaries 5");
    publish->add_option("release", options.path, "A signed folder, or a key's .pub file")
        ->type_name("PATH")
        ->required();
    publish->add_option("--canaries", options.canaries, "How many workers go first [3]")->type_name("N");
    publish->add_option("--soak", options.soak, "How long they run it before the others follow [15m]")
        ->type_name("TIME");
    publish->add_flag("--new-trust", options.new_trust,
                      "Replace a lost key; each worker must then be told to trust the new one");

    add_action(release, "status", command::release_status, "Show how far each release has come (admins only)",
               "--json");
    for (CLI::App* command : {add_action(release, "halt", command::release_halt,
                                         "Give a release to no more workers (admins only)", "1.2.0"),
                              add_action(release, "resume", command::release_resume,
                                         "Let a halted release go on (admins only)", "1.2.0")})
      command->add_option("version", options.version, "The release")->type_name("VERSION")->required();
  }

  void add_plugin_commands() {
    CLI::App& app =
        add_group("app", "Make, test and publish a plug-in: an app of your own", "traygrid app new blur");
    CLI::App* fresh =
        add_action(app, "new", command::app_new, "Start a plug-in from a working example", "blur");
    fresh->add_option("name", typed_.name, "What the app is called")->type_name("NAME")->required();
    fresh->add_option("--out", typed_.out, "The folder to make [NAME]")->type_name("DIR");

    CLI::App* test = add_action(app, "test", command::app_test,
                                "Run a plug-in's job on each compute path here, and compare them",
                                "blur blur/example.txt --factor 2 --out results");
    CLI::App* publish =
        add_action(app, "publish", command::app_publish,
                   "Sign a plug-in and give it to the grid (admins only)", "blur --key release.key");
    for (CLI::App* command : {test, publish}) {
      command
          ->add_option("plug-in", typed_.plugin,
                       "NAME.plugin.so, or a folder with that in it or in its build/")
          ->type_name("PATH")
          ->required();
    }
    test->add_option("--out", typed_.out, "Where the job's outputs go")->type_name("DIR");
    add_job_option(*test, "timeout", typed_.job_options);
    publish->add_option("--key", typed_.release.key, "The grid's signing key, from 'traygrid release keygen'")
        ->type_name("FILE")
        ->required();

    add_action(app, "withdraw", command::app_withdraw, "Take no more jobs for a plug-in (admins only)",
               "blur")
        ->add_option("name", typed_.name, "The app")
        ->type_name("NAME")
        ->required();
  }

  void add_pilot_commands() {
    CLI::App& pilot = add_group("pilot", "Run workers as jobs of a cluster", "traygrid pilot slurm --help");
    add_pilot_options(
        *add_action(pilot, "slurm", command::pilot_slurm,
                    "On a login node, submit workers while work waits; what follows -- goes to sbatch",
                    "--join worker.invite --max-pilots 20 --wall-time 4h -- --partition cpu -c 16"),
        typed_.pilot);
    add_action(pilot, "node", command::pilot_node, "Be one pilot", "")
        ->group("")
        ->add_option("--data", typed_.pilot.data)
        ->required();
  }

  Invocation& typed_;
  CLI::App app_{"Runs your programs and built-in science apps on a lab's grid, or on this machine.",
                "traygrid"};
  Command* chosen_ = nullptr;
};

// Every account can read a command line, and `pilot` runs for months. So invites and webhooks are wiped from
// the original.
std::vector<std::string> take_arguments(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  for (int i = 1; i < argc; ++i) {
    const bool is_target =
        arguments[i - 1].starts_with("--notify=") || (i > 1 && arguments[i - 2] == "--notify");
    if (is_target || std::strstr(argv[i], "#token=") != nullptr)
      std::memset(argv[i], 'x', std::strlen(argv[i]));
  }
  return arguments;
}

int run(const std::vector<std::string>& arguments) {
  Invocation typed{.stop = stop_token_of_process(false)};
  try {
    return CommandLine(typed).run(arguments);
  } catch (const Error&) {
    if (!typed.stop.stop_requested()) throw;
    say_line("Interrupted");
    return exit_status::interrupted;
  }
}

}  // namespace
}  // namespace traygrid::cli

int main(int argc, char** argv) {
  return traygrid::run_program("traygrid",
                               [&] { return traygrid::cli::run(traygrid::cli::take_arguments(argc, argv)); });
}
