// The words in which each command describes what can be typed for it. They keep the parser, which is slow to
// compile, out of the commands' own files.
#pragma once

#include <memory>

#include "common/base/app_description.hpp"
#include "common/program.hpp"

namespace CLI {
class App;
}

namespace traygrid::cli {

struct Invocation;

struct OptionRules {
  bool required = false;
  std::vector<std::string> choices;
  std::optional<std::pair<int, int>> bounds;
  bool not_empty = false;  // An empty value, as from a variable that is not set, would count as no option.
  bool one_at_a_time = false;   // Each value of a list needs the flag again.
  const char* needs = nullptr;  // These two name an option that was added before.
  const char* excludes = nullptr;
  const char* group = nullptr;     // Help shows it under this heading, or nowhere if that is empty.
  const char* variable = nullptr;  // The environment may give it under this name.
};

class Subcommand {
 public:
  using Examples = std::vector<std::string>;
  using Target = std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*, int*,
                              std::optional<int>*, std::int64_t*, std::vector<std::int64_t>*>;

  Subcommand(CLI::App& parser, Invocation& typed) : typed(typed), parser_(parser) {}

  Subcommand add(const char* name, const char* help, const Examples& examples) const;
  // These also take one job's number, or a selection of jobs.
  Subcommand add_for_job(const char* name, const char* help, const Examples& examples) const;
  Subcommand add_for_jobs(const char* name, const char* help, const Examples& examples) const;
  // A group needs one of its own subcommands. A form takes the options of this command too.
  Subcommand add_group(const char* name, const char* help, const Examples& examples) const;
  Subcommand add_form(const std::string& name, const std::string& help, const Examples& examples) const;
  void hide() const;

  // Says what the command does. An action that returns no exit status has succeeded.
  template <typename Status>
  void runs(Status (*action)(const Invocation&)) const {
    choose([action](const Invocation& typed) { return status_of(action, typed); });
  }
  // This gives the action's own options, for the command line to fill.
  template <typename Status, typename Options>
  auto& runs(Status (*action)(const Invocation&, Options)) const {
    const auto options = std::make_shared<std::remove_cvref_t<Options>>();
    choose([action, options](const Invocation& typed) { return status_of(action, typed, *options); });
    return *options;
  }

  // A name without dashes is that of a positional argument. Help shows `value` for what is to be typed.
  void option(const char* name, Target target, const char* value, const char* help,
              const OptionRules& rules = {}) const;
  // Without a value, it sets an empty text.
  void flag_or_option(const char* name, std::optional<std::string>* target, const char* value,
                      const char* help) const;
  void flag(const char* name, bool* target, const char* help, const OptionRules& rules = {}) const;
  void flag(const char* name, void (*action)(), const char* help, const OptionRules& rules = {}) const;
  void takes_json() const;

  // `name` is that of an option in the table of job options.
  void takes_job_option(std::string_view name) const;
  void takes_job_options() const;
  void takes_app_option(const Option& option) const;
  void takes_app(const AppDescription& app, bool is_plugin) const;
  // It takes the options of a job, and then a command or one of the built-in apps.
  void takes_job() const;

  Invocation& typed;

 private:
  static int status_of(auto action, const auto&... arguments) {
    if constexpr (std::is_void_v<decltype(action(arguments...))>) {
      action(arguments...);
      return exit_status::done;
    } else {
      return action(arguments...);
    }
  }
  void choose(const std::function<int(const Invocation&)>& action) const;

  CLI::App& parser_;
};

std::string footer_of(const Subcommand::Examples& examples);

}  // namespace traygrid::cli
