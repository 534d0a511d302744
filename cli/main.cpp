// The traygrid command line.

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/plugins/commands.hpp"
#include "common/base/error.hpp"
#include "common/program.hpp"
#include "common/protocol/job_options.hpp"
#include "common/protocol/json.hpp"
#include "common/text/printable.hpp"

namespace traygrid::cli {
namespace {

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
    const Subcommand traygrid(app_, typed);
    traygrid.takes_json();
    traygrid.flag("--job-options", print_job_options, "", {.group = ""});
    app_.require_subcommand(0, 1);
    app_.footer(footer_of(
        {"traygrid run fbp scan.h5 --out scan", command_app().examples.front(), "traygrid run --help"}));
    for (const auto add :
         {add_job_commands, add_watch_command, add_steering_commands, add_show_command, add_listing_commands,
          add_login_commands, add_open_command, add_admin_commands, add_user_commands, add_worker_commands,
          add_release_commands, add_plugin_commands, add_pilot_commands})
      add(traygrid);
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
    if (typed_.action) return typed_.action(typed_);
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
      typed_.job_options.argv.assign(dashes + 1, arguments.end());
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
    for (const Option& option : typed_.job_options.plugin.emplace(describe_plugin(typed_)).options)
      Subcommand(test, typed_).takes_app_option(option);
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
      for (const AppDescription& app : published_plugins(typed_))
        Subcommand(command, typed_).takes_app(app, true);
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

  Invocation& typed_;
  CLI::App app_{"Runs your programs and built-in science apps on a lab's grid, or on this machine.",
                "traygrid"};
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
