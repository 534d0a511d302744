#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "cli/submit/draft.hpp"
#include "cli/submit/input_files.hpp"
#include "cli/submit/origin.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/error.hpp"
#include "common/base/table.hpp"
#include "common/base/text.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/protocol/output_of.hpp"
#include "common/text/input_paths.hpp"
#include "common/text/placeholders.hpp"

namespace traygrid::cli {
namespace {

constexpr std::size_t max_job_files = 1'000'000;

std::vector<std::string> names_in_braces(const JobOptions& options, const Submission& job) {
  std::vector<std::string> names;
  const auto take = [&](const std::string& text) {
    std::ranges::move(braced_names(text), std::back_inserter(names));
  };
  for (const auto* texts :
       {&options.argv, &job.job_inputs, &job.collect, &job.collect_optional, &job.checkpoint})
    std::ranges::for_each(*texts, take);
  std::ranges::for_each(std::views::values(job.env), take);
  std::ranges::for_each(job.origin, take, &LocalPath::path);
  return names;
}

Table read_table(const JobOptions& options, const std::vector<std::string>& used_names) {
  const std::string& path = *options.table;
  const std::string bytes = blaming("--table", [&] { return read_file(path, max_table_bytes); });
  TableOptions how{.encoding = options.encoding};
  if (!options.decimal_comma.empty())
    how.decimal_comma = options.decimal_comma == "keep" ? DecimalComma::keep : DecimalComma::convert;
  return parse_table(bytes, path, used_names, how);
}

// Levenshtein's distance, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced =
          diagonal + (std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1])) ? 0 : 1);
      diagonal = std::exchange(costs[j], std::min({replaced, costs[j] + 1, costs[j - 1] + 1}));
    }
  }
  return costs.back();
}

void warn_of_misspellings(const std::vector<std::string>& names, std::vector<std::string> known) {
  known.emplace_back("index");
  for (const std::string& name : names) {
    if (std::ranges::count(known, lower_case(name), lower_case) > 0) continue;
    const auto similar = std::ranges::find_if(known, [&](const std::string& column) {
      const std::size_t slips = std::min<std::size_t>((column.size() + 1) / 3, 2);
      return name.size() <= column.size() + slips && edit_distance(name, column) <= slips;
    });
    if (similar != known.end())
      say("warning: {{{}}} names no column, so it stays as it is; did you mean {{{}}}?", name, *similar);
  }
}

bool has_placeholder(const std::string& text, const std::vector<std::string>& columns) {
  const std::vector<std::string> blanks(columns.size());
  return fill_placeholders(text, {1, columns, blanks}) != text;
}

// Adds those patterns to `renamed` whose files arrive under another name.
void add_pack_inputs(const std::vector<LocalPath>& patterns, const InputFiles& shared, Submission& job,
                     std::set<std::string>& renamed) {
  const IndexSet indices = job.indices();
  std::size_t files = 0;
  for (auto index = indices.first(); index; index = indices.after(*index)) {
    const auto values = job.table ? job.table->rows[*index - 1] : std::vector<std::string>();
    const Row row = job.table ? Row{*index, job.table->columns, values} : Row{*index};
    InputFiles own(&shared);
    try {
      for (const LocalPath& pattern : patterns) {
        const std::string path = fill_placeholders(pattern.path, row);
        own.add(path, pattern.folder);
        if (new_name_of_input(path)) renamed.insert(pattern.path);
      }
    } catch (const Error& error) {
      throw bad_input("pack {}: {}", *index, error.what());
    }
    files += (job.pack_inputs[std::to_string(*index)] = own.list()).size();
    if (files > max_job_files)
      throw bad_input("the packs have more than {} input files in all: split the job", max_job_files);
  }
}

}  // namespace

void draft_command(const JobOptions& options, Submission& job) {
  if (options.argv.empty())
    throw bad_input("name an app, or put a command after --; 'traygrid run --help' has examples");
  if (options.array && options.table) throw bad_input("give --array or --table, not both");
  job.app = command_app().name;
  job.name = fmt::format("{}", fmt::join(options.argv, " "));
  job.params["argv"] = options.argv;
  if (job.needs.os.empty()) job.needs.os = os_name();

  for (const std::string& input : options.inputs)
    OutputOf::parse(input) ? job.job_inputs.push_back(input) : add_to_origin(job, "input", input);
  const std::vector<std::string> names = names_in_braces(options, job);
  if (options.array) job.array = IndexSet::parse(*options.array);
  if (options.table) job.table = read_table(options, names);
  const std::vector<std::string> columns = job.table ? job.table->columns : std::vector<std::string>();
  warn_of_misspellings(names, columns);

  InputFiles shared;
  std::vector<LocalPath> patterns;
  std::set<std::string> renamed;
  std::error_code deleted;
  const std::string here = std::filesystem::current_path(deleted).string();
  for (LocalPath input : job.origin) {
    if (input.option != "input") continue;
    if (input.folder == here) input.folder.clear();  // Messages then have the path as it was typed.
    has_placeholder(input.path, columns) ? patterns.push_back(input) : shared.add(input.path, input.folder);
    if (new_name_of_input(input.path) && json::can_carry(input.path)) renamed.insert(input.path);
  }
  job.inputs = shared.list();
  if (!patterns.empty()) add_pack_inputs(patterns, shared, job, renamed);
  if (!renamed.empty()) job.params["input_paths"] = std::vector(renamed.begin(), renamed.end());
  if (options.table) add_to_origin(job, "table", *options.table);
}

}  // namespace traygrid::cli
