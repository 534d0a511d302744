#include "cli/watch/step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/protocol/output_of.hpp"
#include "common/text/placeholders.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli::watching {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t max_array_packs = 100'000;

std::vector<std::string*> texts_in(JobOptions& options) {
  std::vector<std::string*> texts;
  const auto add = [&](auto&& range) {
    for (std::string& text : range) texts.push_back(&text);
  };
  add(options.argv);
  add(options.inputs);
  add(std::views::values(options.app_options));
  for (std::vector<std::string>& values : std::views::values(options.typed)) add(values);
  return texts;
}

// What a command is told: its arguments and its variables.
bool tells_command(const JobOptions& options, const std::function<bool(const std::string&)>& is_meant) {
  return std::ranges::any_of(options.argv, is_meant) ||
         (options.typed.contains("env") && std::ranges::any_of(options.typed.at("env"), is_meant));
}

bool has_part(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

// Whether it names the job of an earlier step. Throws bad_input if it names one that is not earlier.
bool names_earlier_step(JobOptions& options, int number) {
  bool names_one = false;
  for (const std::string* text : texts_in(options)) {
    for (const std::string& name : braced_names(*text)) {
      auto step = name.starts_with("step") ? parse_integer(std::string_view(name).substr(4)) : std::nullopt;
      if (name == "previous") step = number - 1;
      if (step && (*step < 1 || *step >= number))
        throw bad_input("{{{}}} names no step before step {}; --then parts the steps", name, number);
      names_one = names_one || step.has_value();
    }
  }
  return names_one;
}

JobOptions with_jobs(JobOptions options, const std::vector<JobId>& earlier) {
  if (earlier.empty()) return options;
  for (std::string* text : texts_in(options)) {
    *text = replace_all(*text, "{previous}", std::to_string(earlier.back().value));
    for (std::size_t i = 0; i < earlier.size(); ++i)
      *text = replace_all(*text, fmt::format("{{step{}}}", i + 1), std::to_string(earlier[i].value));
  }
  return options;
}

std::vector<JobId> stand_ins_before(int step) {
  return std::vector(static_cast<std::size_t>(step - 1), JobId{1});
}

Table blank_rows_for(const IndexSet& array) {
  if (array.text() != IndexSet::one_to(array.size()).text() || array.size() > max_array_packs) {
    throw bad_input("with watch, an --array counts from 1, and to {} at most: put other numbers in a --table",
                    max_array_packs);
  }
  Table table;
  for (std::int64_t row = 0; row < array.size(); ++row) table.rows.begin_row();
  return table;
}

}  // namespace

Step::Step(JobOptions typed, int number) : options_(std::move(typed)), number_(number) {
  for (std::string* text : texts_in(options_)) {
    if (*text == "{}") *text = "{file}";
  }
  const bool names_step = names_earlier_step(options_, number);
  options_.app.empty() ? settle_command(names_step) : settle_app();
  if (!names_step && number > 1) options_.typed["after"].emplace_back("{previous}");
}

void Step::settle_app() {
  app_ = options_.plugin ? *options_.plugin : built_in_app(options_.app).traits.app;
  const auto input = std::ranges::find_if(app_->options, &Option::positional);
  if (input != app_->options.end()) options_.app_options.try_emplace(input->name, "{file}");
  if (number_ == 1 && std::ranges::none_of(std::views::values(options_.app_options), names_arrival))
    throw bad_input("{} would never see the new file: write {{file}} where it belongs", app_->name);

  JobOptions trial = with_jobs(options_, stand_ins_before(number_));
  Submission job;
  take_options(trial, job);
  for (const Option& option : app_->options) {
    const auto typed = trial.app_options.find(option.name);
    if (typed == trial.app_options.end() || typed->second.empty() || option.type != Option::Type::file)
      continue;
    for (const std::string& name : split_text(typed->second, '\0')) {
      const std::string file = name.substr(0, name.find(":/", 2));
      if (std::error_code absent; !names_arrival(name) && !OutputOf::parse(name) && !fs::exists(file, absent))
        throw bad_input("{}: {}: there is no such file or folder", option.name, file);
    }
  }
  // A value that depends on the file is judged with each file.
  AppDescription fixed = *app_;
  std::erase_if(fixed.options, [&](const Option& option) {
    return trial.app_options.contains(option.name) && names_arrival(trial.app_options.at(option.name));
  });
  app_params(trial, fixed);
}

// Like xargs, it gives a command its subject as a last argument unless that is named elsewhere.
void Step::settle_command(bool names_step) {
  if (options_.argv.empty())
    throw bad_input("step {} names no app, and no command after --; 'traygrid watch --help' has examples",
                    number_);
  const bool has_input = std::ranges::count(options_.inputs, "{file}") > 0;
  const bool is_told = tells_command(options_, [](const std::string& text) {
    return names_arrival(text) || has_part(text, "TRAYGRID_COLUMN_file");
  });
  const bool is_told_of_file = tells_command(options_, [](const std::string& text) {
    return has_part(text, "{file}") || has_part(text, "TRAYGRID_COLUMN_file");
  });
  if (!has_input && (number_ == 1 || is_told_of_file)) options_.inputs.emplace_back("{file}");
  if (!has_input && !is_told && number_ == 1) options_.argv.emplace_back("{file}");
  if (!has_input && !is_told_of_file && number_ > 1 && !names_step) {
    options_.inputs.emplace_back("job:{previous}");
    if (!is_told) options_.argv.emplace_back("job-{previous}");
  }

  JobOptions trial = with_jobs(options_, stand_ins_before(number_));
  std::erase_if(trial.inputs,
                [](const std::string& input) { return names_arrival(input) || OutputOf::parse(input); });
  Submission job = draft_job(trial);
  own_table_ = job.table ? std::move(*job.table) : blank_rows_for(job.indices());
  for (const std::string& column : own_table_.columns) {
    if (std::ranges::count(file_columns, column) > 0)
      throw bad_input("the table's column '{0}' would hide the {{{0}}} of watch: rename it", column);
  }
  options_.array = options_.table = std::nullopt;
  options_.decimal_comma = options_.encoding = "";
}

// A command's placeholders are filled by the worker, from a table, so that no name is ever read as a pattern.
Submission Step::draft(const Arrival& arrival, const std::vector<JobId>& earlier) const {
  JobOptions options = with_jobs(options_, earlier);
  const std::string runs = app_ ? app_->name : excerpt(fs::path(options.argv.front()).filename().string());
  std::vector<std::string>& name = options.typed["name"];
  const std::string wish = name.empty() ? runs + " {path}" : name.back();
  name = {printable(Arrival{.name = excerpt(arrival.name)}.filled(wish))};
  Submission job;
  if (app_) {
    fill_app_options(options, arrival);
  } else {
    job.table = table_for(arrival);
    shield_script(options.argv, arrival);
    for (std::string& input : std::exchange(options.inputs, {})) {
      const fs::path start = arrival.start_of(input);
      start.empty() ? options.inputs.push_back(input)
                    : job.origin.push_back({"input", input, start.string()});
    }
  }
  return draft_job(options, std::move(job));
}

void Step::fill_app_options(JobOptions& options, const Arrival& arrival) const {
  for (const Option& option : app_->options) {
    const auto typed = options.app_options.find(option.name);
    if (typed == options.app_options.end()) continue;
    std::vector<std::string> names = split_text(typed->second, '\0');
    for (std::string& name : names) {
      const fs::path start = option.names_files() ? arrival.start_of(name) : fs::path();
      name = (start / arrival.filled(name)).string();
    }
    typed->second = fmt::format("{}", fmt::join(names, std::string(1, '\0')));
  }
}

Table Step::table_for(const Arrival& arrival) const {
  Table table{.columns = own_table_.columns};
  table.columns.insert(table.columns.end(), file_columns.begin(), file_columns.end());
  const std::vector<std::string> values = arrival.values();
  for (std::size_t row = 0; row < own_table_.rows.size(); ++row) {
    table.rows.begin_row();
    for (const std::string& cell : own_table_.rows[row]) table.rows.add_cell(cell);
    for (const std::string& cell : values) table.rows.add_cell(cell);
  }
  return table;
}

std::vector<std::string> defining_words(const JobOptions& typed) {
  std::vector<std::string> words = typed.argv;
  words.insert(words.begin(), typed.app);
  std::vector<std::string> options;
  const auto add = [&](std::string_view name, const std::string& value) {
    options.push_back(fmt::format("{}={}", name, value));
  };
  for (const auto& [name, value] : typed.app_options) add(name, value);
  for (const std::string& input : typed.inputs) add("input", input);
  if (typed.array) add("array", *typed.array);
  if (typed.table) add("table", *typed.table);
  for (const auto& [name, path] : software_options) {
    if (typed.*path) add(name, *(typed.*path));
  }
  for (const auto& [name, values] : typed.typed) {
    if (name != "env" && !name.starts_with("collect")) continue;
    for (const std::string& value : values) add(name, value);
  }
  std::ranges::sort(options);
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

}  // namespace traygrid::cli::watching
