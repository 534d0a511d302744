#include "common/protocol/submission.hpp"

#include <set>

#include "common/base/error.hpp"
#include "common/base/field.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_label_bytes = 200;
constexpr std::size_t max_argument_bytes = 128'000;  // Just under what Linux passes to a program.
constexpr int max_replicas = 9;
constexpr int max_retries = 1000;
constexpr int max_cpus = 4096;
constexpr int max_gpus = 64;

void check_range(const std::string& field, int value, int least, int most) {
  const std::string what = field.substr(field.rfind('.') + 1);
  if (value < least || value > most)
    throw bad_input("{} must be from {} to {}, not {}", what, least, most, value).in_field(field);
}

// What is wrong with `text` as an argument or the value of a variable.
std::optional<std::string> argument_problem(std::string_view text) {
  if (text.size() > max_argument_bytes) return fmt::format("is longer than {} bytes", max_argument_bytes);
  if (text.find('\0') != std::string_view::npos) return "holds a zero byte";
  if (!json::can_carry(text)) return "is not valid UTF-8";
  return std::nullopt;
}

void check_argument(std::string_view what, std::string_view text) {
  if (const auto problem = argument_problem(text)) throw bad_input("{} {}", what, *problem);
}

void check_folder(const std::string& field, std::string_view path) {
  constexpr std::size_t max_path_bytes = 4096;
  check_field(field, [&] { check_argument(field, path); });
  if (!path.empty() && (!path.starts_with('/') || path.size() > max_path_bytes))
    throw bad_input("{} must be an absolute path of at most {} bytes, or be left out", field, max_path_bytes)
        .in_field(field);
}

void check_needs(const Needs& needs) {
  check_range("needs.cpus", needs.cpus.value_or(1), 1, max_cpus);
  check_range("needs.gpus", needs.gpus, 0, max_gpus);
  if (!needs.os.empty() && needs.os != "linux" && needs.os != "windows") {
    throw bad_input("os must be linux or windows, not '{}'", needs.os).in_field("needs.os");
  }
  for (const std::string& tag : needs.tags) check_field("needs.tags", [&] { check_label("a tag", tag); });
}

void check_table(const Table& table) {
  if (table.columns.empty() || table.rows.empty()) throw bad_input("the table needs a column and a row");
  std::set<std::string_view> seen;
  for (const std::string& column : table.columns) {
    check_argument("a column's name", column);
    if (column.empty()) throw bad_input("a column of the table has no name");
    if (!seen.insert(column).second) throw bad_input("the table has two columns named '{}'", column);
  }
  for (std::size_t number = 1; number <= table.rows.size(); ++number) {
    const std::vector<std::string> row = table.rows[number - 1];
    if (row.size() != table.columns.size()) {
      throw bad_input("row {} of the table has {} cells, not {}", number, row.size(), table.columns.size());
    }
    for (const std::string& cell : row) {
      if (const auto problem = argument_problem(cell))
        throw bad_input("a cell in row {} {}", number, *problem);
    }
  }
}

void check_pack_inputs(const Submission& job) {
  const IndexSet indices = job.indices();
  for (const auto& [key, files] : job.pack_inputs) {
    const auto index = parse_integer(key);
    if (!index || !indices.contains(*index) || std::to_string(*index) != key) {
      throw bad_input("pack_inputs names pack '{}', which the job does not have", key);
    }
    check_files(files);
  }
}

void check_env(const std::map<std::string, std::string>& env) {
  for (const auto& [name, value] : env) {
    if (name.empty() || name.find('=') != std::string::npos)
      throw bad_input("'{}' cannot name a variable", name);
    check_argument("a variable's name", name);
    check_argument("the variable " + name, value);
  }
}

void check_collect(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    check_argument("a pattern to collect", pattern);
    if (pattern.empty() || pattern.starts_with('/') ||
        ('/' + pattern + '/').find("/../") != std::string::npos) {
      throw bad_input("cannot collect '{}': a pattern must lie within the pack's working folder", pattern);
    }
  }
}

void check_param(const std::string& name, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) check_argument(name, *text);
  if (const auto* words = std::get_if<std::vector<std::string>>(&value)) {
    for (const std::string& word : *words) check_argument("an argument", word);
  }
}

void check_command(const Submission& job) {
  if (job.array && job.table) throw bad_input("a job has an array or a table, not both").in_field("array");
  if (job.needs.backend)
    throw bad_input("a back end can be chosen only for an app; a command asks for gpus")
        .in_field("needs.backend");
  if (job.table) check_field("table", [&] { check_table(*job.table); });
  check_field("pack_inputs", [&] { check_pack_inputs(job); });
  check_field("env", [&] { check_env(job.env); });
  check_field("collect", [&] { check_collect(job.collect); });
}

void check_app_job(const Submission& job) {
  for (const auto& [field, given] : {std::pair("array", job.array.has_value()),
                                     {"table", job.table.has_value()},
                                     {"pack_inputs", !job.pack_inputs.empty()},
                                     {"collect", !job.collect.empty()},
                                     {"env", !job.env.empty()}}) {
    if (given)
      throw bad_input("{} cuts its own packs: array, table, collect and env are for commands", job.app)
          .in_field(field);
  }
  if (job.needs.network)
    throw bad_input("only a command can ask for the network; apps use none").in_field("needs.network");
  if (job.needs.gpus > 1)
    throw bad_input("a pack of {} uses one GPU at most; its packs spread over all", job.app)
        .in_field("needs.gpus");
}

}  // namespace

IndexSet Submission::indices() const {
  return array ? *array : IndexSet::one_to(table ? std::ssize(table->rows) : 1);
}

void check_submission(const Submission& job) {
  if (job.app.empty())
    throw bad_input("the job names no app: use \"command\" to run a program").in_field("app");
  if (!job.name.empty()) check_field("name", [&] { check_label("a job's name", job.name); });
  check_range("priority", job.priority, -max_priority, max_priority);
  check_range("retries", job.retries, 0, max_retries);
  check_range("max_failures", job.max_failures.value_or(0), 0, IndexSet::max_size);
  check_range("replicas", job.replicas, 1, max_replicas);
  if (job.timeout && job.timeout->count() == 0)
    throw bad_input("the time-out must be longer than zero").in_field("timeout");
  check_needs(job.needs);
  check_field("inputs", [&] { check_files(job.inputs); });
  check_folder("inputs_folder", job.inputs_folder);
  check_folder("working_folder", job.working_folder);
  for (const auto& param : job.params)
    check_field("params." + param.first, [&] { check_param(param.first, param.second); });
  job.is_command() ? check_command(job) : check_app_job(job);
}

void check_label(std::string_view what, std::string_view text) {
  if (text.empty() || text.size() > max_label_bytes || !json::can_carry(text) || printable(text) != text) {
    throw bad_input("{} must be one line of text, 1 to {} bytes long", what, max_label_bytes);
  }
}

}  // namespace traygrid
