#include "cli/options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "common/base/text.hpp"
#include "common/protocol/job_options.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli {

namespace {

std::string described(std::string help, const std::vector<std::string>& choices,
                      const std::string& fallback) {
  if (!choices.empty()) help += fmt::format(": {}", fmt::join(choices, ", "));
  return fallback.empty() ? help : fmt::format("{} [{}]", help, fallback);
}

void apply_rules(const OptionRules& rules, CLI::Option& option) {
  const auto refuse_empty = [](const std::string& value) {
    return value.empty() ? "it must not be empty" : "";
  };
  option.required(rules.required);
  if (!rules.choices.empty()) option.check(CLI::IsMember(rules.choices).description(""));
  if (rules.bounds) option.check(CLI::Range(rules.bounds->first, rules.bounds->second).description(""));
  if (rules.not_empty) option.check(CLI::Validator(refuse_empty, ""));
  if (rules.one_at_a_time) option.allow_extra_args(false);
  if (rules.needs != nullptr) option.needs(rules.needs);
  if (rules.excludes != nullptr) option.excludes(rules.excludes);
  if (rules.group != nullptr) option.group(rules.group);
  if (rules.variable != nullptr) option.envname(rules.variable);
}

void add_follow_options(const Subcommand& fbp) {
  constexpr int most_views = 100'000;
  const char* const group = "For a scan that is being written";
  FollowOptions& following = fbp.typed.following;
  fbp.flag("--follow", &following.is_on,
           "Take a folder of TIFFs or an HDF5 file while it is written, and show live.png", {.group = group});
  fbp.option("--views", &following.views, "N", "How many views the scan will have, if its angles do not tell",
             {.bounds = {{2, most_views}}, .needs = "--follow", .group = group});
  fbp.option("--quiet", &following.quiet, "TIME",
             "End a scan that may be incomplete after so long a silence [60s]",
             {.needs = "--follow", .group = group});
  fbp.option("--linger", &following.linger, "TIME",
             "Wait so long after a complete scan, for more flats and darks",
             {.needs = "--follow", .group = group});
}

}  // namespace

std::string footer_of(const Subcommand::Examples& examples) {
  return examples.empty() ? "" : fmt::format("Examples:\n  {}", fmt::join(examples, "\n  "));
}

Subcommand Subcommand::add(const char* name, const char* help, const Examples& examples) const {
  Subcommand command(*parser_.add_subcommand(name, help)->footer(footer_of(examples)), typed);
  command.takes_json();
  return command;
}

Subcommand Subcommand::add_for_job(const char* name, const char* help, const Examples& examples) const {
  Subcommand command = add(name, help, examples);
  command.option("job", &typed.job.value, "JOB", "The job's number", {.required = true});
  return command;
}

Subcommand Subcommand::add_for_jobs(const char* name, const char* help, const Examples& examples) const {
  Subcommand command = add(name, help, examples);
  JobSelection& selection = typed.selection;
  command.option("jobs", &selection.ids, "JOB", "The jobs' numbers");
  command.option(
      "--state", &selection.states, "STATE", "Only those waiting, running, paused, done, failed or cancelled",
      {.choices = {"waiting", "running", "paused", "done", "failed", "cancelled"}, .one_at_a_time = true});
  command.parser_.get_option("--state")->delimiter(',');
  command.option("--name", &selection.name, "PATTERN", "Only those of this name, which may have * and ?",
                 {.not_empty = true});
  command.option("--user", &selection.user, "NAME", "Only those of this user", {.not_empty = true});
  return command;
}

Subcommand Subcommand::add_group(const char* name, const char* help, const Examples& examples) const {
  return {*parser_.add_subcommand(name, help)->footer(footer_of(examples))->require_subcommand(1), typed};
}

Subcommand Subcommand::add_form(const std::string& name, const std::string& help,
                                const Examples& examples) const {
  return {*parser_.add_subcommand(name, help)->footer(footer_of(examples))->fallthrough(), typed};
}

void Subcommand::hide() const { parser_.group(""); }

void Subcommand::choose(const std::function<int(const Invocation&)>& action) const {
  parser_.final_callback([&chosen = typed.action, action] { chosen = action; });
}

void Subcommand::option(const char* name, Target target, const char* value, const char* help,
                        const OptionRules& rules) const {
  const auto add_for = [&](auto* variable) { return parser_.add_option(name, *variable, help); };
  apply_rules(rules, *std::visit(add_for, target)->type_name(value));
}

void Subcommand::flag_or_option(const char* name, std::optional<std::string>* target, const char* value,
                                const char* help) const {
  const auto take = [target](const std::string& text) { *target = text; };
  parser_.add_option_function<std::string>(name, take, help)->type_name(value)->expected(0, 1);
}

void Subcommand::flag(const char* name, bool* target, const char* help, const OptionRules& rules) const {
  apply_rules(rules, *parser_.add_flag(name, *target, help));
}

void Subcommand::flag(const char* name, void (*action)(), const char* help, const OptionRules& rules) const {
  apply_rules(rules, *parser_.add_flag_callback(name, action, help));
}

void Subcommand::takes_json() const { flag("--json", &typed.json, "Print JSON instead of tables"); }

void Subcommand::takes_job_option(std::string_view name) const {
  const JobOption& option = *std::ranges::find(job_options(), name, &JobOption::name);
  const std::function take = [&job = typed.job_options, &option](const std::vector<std::string>& values) {
    job.typed[option.name] = values;
  };
  const auto turn = [take] { take({""}); };
  CLI::Option* added = nullptr;
  if (option.type != JobOption::Type::flag) {
    added = parser_.add_option_function("--" + option.name, take,
                                        described(option.help, option.choices, option.fallback));
    if (!option.takes_several()) added->expected(1);
    added->type_name(option.placeholder)
        ->allow_extra_args(option.takes_several() && option.scope == JobOption::Scope::command);
  } else if (option.fallback.empty()) {
    added = parser_.add_flag_callback("--" + option.name, turn, option.help);
  } else {
    added =
        parser_.add_flag_callback("--no-" + option.name, turn,
                                  "Do not " + lower_case(option.help.substr(0, 1)) + option.help.substr(1));
  }
  added->group(option.scope == JobOption::Scope::command ? "For commands" : "For every job");
}

void Subcommand::takes_job_options() const {
  JobOptions& job = typed.job_options;
  const OptionRules rules{.group = "For commands"};
  option("--array", &job.array, "1-100",
         "One pack for each number, which fills {index}; also 0-90:10 or 1,5,9", rules);
  option("--table", &job.table, "FILE", "One pack for each row of a CSV or TSV file, which fills {column}",
         rules);
  option("--decimal-comma", &job.decimal_comma, "convert|keep",
         "Whether a table's 0,5 reaches the command as 0.5, or as it is",
         {.choices = {"convert", "keep"}, .group = rules.group});
  option("--encoding", &job.encoding, "NAME", "The table's encoding, such as windows-1250 or shift_jis",
         rules);
  option("--input", &job.inputs, "PATH",
         "A file or folder to put in the pack's working folder; job:12/PATH names another job's result",
         rules);
  option("--software", &job.software, "ARCHIVE",
         "A packed conda environment, or any tree with a bin/, to put on PATH", rules);
  option("--requirements", &job.requirements, "FILE",
         "A requirements.txt: workers get Python with these packages", rules);
  option("--conda", &job.conda, "FILE", "An environment.yml: workers get these conda packages", rules);
  for (const JobOption& each : job_options()) takes_job_option(each.name);
}

void Subcommand::takes_app_option(const Option& option) const {
  JobOptions& job = typed.job_options;
  const std::string help =
      described(option.help, option.choices, to_string(option.fallback.value_or(std::string())));
  if (option.type == Option::Type::flag) {
    parser_.add_flag_callback(
        "--" + option.name, [&job, name = option.name] { job.app_options[name]; }, help);
    return;
  }
  const std::function take = [&job, name = option.name](const std::string& text) {
    job.app_options[name] = text;
  };
  // No argument can hold a zero byte, so that parts them.
  const std::function take_all = [take, &command = parser_](const std::vector<std::string>& given) {
    std::vector<std::string> names = given;
    // In "--trajectory a.xtc a.pqr --out map", the list has swallowed the app's own argument.
    for (CLI::Option* argument : command.get_options()) {
      if (!argument->get_positional() || !argument->get_required() || !argument->empty() || names.size() < 2)
        continue;
      argument->add_result(names.back())->run_callback();
      names.pop_back();
    }
    take(fmt::format("{}", fmt::join(names, std::string(1, '\0'))));
  };
  const std::string name = option.positional ? option.name : "--" + option.name;
  CLI::Option* added = option.takes_several_files() ? parser_.add_option_function(name, take_all, help)
                                                    : parser_.add_option_function(name, take, help);
  added->type_name(option.placeholder.substr(0, option.placeholder.find("...")))->required(option.required);
}

void Subcommand::takes_app(const AppDescription& app, bool is_plugin) const {
  const bool is_watch = parser_.get_name() == "watch";
  const Subcommand form = add_form(app.name, app.summary, {});
  form.parser_.group("Apps")->footer(fmt::format("The options of 'traygrid {} --help' apply too.\n\n{}",
                                                 parser_.get_name(), footer_of(app.examples)));
  form.parser_.final_callback([&job = typed.job_options, app, is_plugin] {
    job.app = app.name;
    job.plugin = is_plugin ? std::optional(app) : std::nullopt;
  });
  for (Option option : app.options) {
    if (option.positional && is_watch) option.required = false;  // It is the new file.
    form.takes_app_option(option);
  }
  if (app.name == "fbp" && !is_watch) add_follow_options(form);
}

void Subcommand::takes_job() const {
  takes_job_options();
  parser_.require_subcommand(0, 1);
  for (const AppDescription& app : describe_apps()) takes_app(app, false);
}

}  // namespace traygrid::cli
