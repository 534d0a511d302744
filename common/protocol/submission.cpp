#include "common/protocol/submission.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "common/base/error.hpp"
#include "common/base/field.hpp"
#include "common/crypto/sha256.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/job_options.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/protocol/output_of.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/placeholders.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_label_bytes = 200;
constexpr std::size_t max_argument_bytes = 128'000;  // Just under what Linux passes to a program.
constexpr std::size_t max_shares = 64;
constexpr std::chrono::milliseconds least_checkpoint_interval{100};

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

void check_origin(const std::vector<LocalPath>& origin) {
  for (const LocalPath& given : origin) {
    for (const std::string* text : {&given.option, &given.path, &given.folder})
      check_argument("a path", *text);
  }
}

void check_watched(const WatchedFile& file) {
  const auto& [stamp, identity, contents] = file.fingerprint;
  if (!std::ranges::all_of(std::array{file.watch, stamp, identity, contents}, is_sha256))
    throw bad_input("a watch, and each part of a fingerprint, must be a SHA-256 in lower-case hexadecimal");
  check_file_name(file.name);
  if (file.folder.empty()) throw bad_input("a watched file needs its folder");
  check_argument("the watched folder", file.folder);
  if (file.version < 1 || file.step < 1 || file.step > max_watch_steps)
    throw bad_input("versions and steps count from 1, and a watch has {} steps at most", max_watch_steps);
}

void check_shares(const std::vector<Share>& shares) {
  if (shares.size() > max_shares) throw bad_input("a job can need {} shares at most", max_shares);
  for (const Share& share : shares) {
    if (!is_named_under(share.path, "/")) throw bad_input("a share must be an absolute path, without '..'");
    check_folder("needs.shares", share.path);
  }
}

void check_needs(const Needs& needs) {
  for (const std::string& tag : needs.tags) check_field("needs.tags", [&] { check_label("a tag", tag); });
  check_field("needs.shares", [&] { check_shares(needs.shares); });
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

void check_patterns(std::string_view purpose, const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    check_argument(fmt::format("a pattern to {}", purpose), pattern);
    if (pattern.empty() || pattern.starts_with('/') ||
        ('/' + pattern + '/').find("/../") != std::string::npos) {
      throw bad_input("cannot {} '{}': a pattern must lie within the pack's working folder", purpose,
                      pattern);
    }
  }
}

void check_checkpoint(const JobSpec& job) {
  check_patterns("checkpoint", job.checkpoint);
  if (!job.checkpoint.empty() && job.replicas > 1)
    throw bad_input(
        "replicas that went on from one checkpoint would prove nothing: ask for one or the other");
}

void check_software(const JobSpec& job) {
  const auto archive = std::ranges::find(job.inputs, job.software, &File::name);
  if (archive == job.inputs.end() || archive->parts.empty() || covers(job.needs.shares, {archive->path}))
    throw bad_input("software must name an uploaded archive among the job's inputs, and '{}' is none",
                    job.software);
}

void check_output_folder(const JobSpec& job) {
  check_folder("output_folder", job.output_folder);
  if (!execution_of(job).has_rounds())
    throw bad_input("output_folder is for apps: a command writes to its share by itself");
  if (job.replicas > 1)
    throw bad_input("replicas are compared on the master, so their outputs cannot go to a share");
  if (!covers(job.needs.shares, {job.output_folder, true}))
    throw bad_input("output_folder must lie under a writable share among the job's needs");
}

void check_feed(const JobSpec& job) {
  if (!execution_of(job).has_rounds())
    throw bad_input("a feed is for apps: 'traygrid watch' runs a command for each file that arrives");
  if (job.feed->timeout < std::chrono::seconds(1) || job.feed->timeout > std::chrono::days(1))
    throw bad_input("a feed's time-out must be from a second to a day");
}

void check_param(const std::string& name, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) check_argument(name, *text);
  if (const auto* words = std::get_if<std::vector<std::string>>(&value)) {
    for (const std::string& word : *words) check_argument("an argument", word);
  }
}

void check_placeholders_of(const Submission& job) {
  std::vector<std::string> texts;
  for (const auto& [name, value] : job.params) {
    if (const auto* words = std::get_if<std::vector<std::string>>(&value))
      texts.insert(texts.end(), words->begin(), words->end());
  }
  for (const auto* patterns : {&job.collect, &job.collect_optional, &job.checkpoint})
    texts.insert(texts.end(), patterns->begin(), patterns->end());
  for (const auto& [name, value] : job.env) texts.push_back(value);
  for (const std::string& text : texts) check_placeholders(text, job.table->columns);
}

void check_command(const Submission& job) {
  if (job.array && job.table) throw bad_input("a job has an array or a table, not both").in_field("array");
  if (job.table) check_field("table", [&] { check_table(*job.table); });
  if (job.table) check_field("params", [&] { check_placeholders_of(job); });
  check_field("pack_inputs", [&] { check_pack_inputs(job); });
  check_field("env", [&] { check_env(job.env); });
  check_field("collect", [&] { check_patterns("collect", job.collect); });
  check_field("collect_optional", [&] { check_patterns("collect", job.collect_optional); });
  check_field("checkpoint", [&] { check_checkpoint(job); });
  if (job.checkpoint_interval < least_checkpoint_interval) {
    throw bad_input("checkpoints can be saved every {} at most", format_duration(least_checkpoint_interval))
        .in_field("checkpoint_interval");
  }
  if (!job.software.empty()) check_field("software", [&] { check_software(job); });
}

void check_function_job(const Submission& job) {
  const IndexSet indices = job.indices();
  if (job.table || indices.text() != IndexSet::one_to(indices.size()).text())
    throw bad_input("the packs of a function count from 1").in_field("array");
  if (!job.collect.empty() || !job.collect_optional.empty() || !job.checkpoint.empty())
    throw bad_input("a function has no files to collect or to checkpoint: have it return its results");
}

void check_app_job(const Submission& job) {
  for (const auto& [field, given] : {std::pair("array", job.array.has_value()),
                                     {"table", job.table.has_value()},
                                     {"pack_inputs", !job.pack_inputs.empty()},
                                     {"software", !job.software.empty()}}) {
    if (given) throw bad_input("{} cuts its own packs: {} is for commands", job.app, field).in_field(field);
  }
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
  const bool has_rounds = execution_of(job).has_rounds();
  check_options(job, has_rounds ? JobOption::Scope::app : JobOption::Scope::command);
  if (job.timeout && job.timeout->count() == 0)
    throw bad_input("the time-out must be longer than zero").in_field("timeout");
  check_needs(job.needs);
  check_field("inputs", [&] { check_files(job.inputs); });
  check_field("job_inputs", [&] { check_job_inputs(job); });
  if (job.after.size() > max_other_jobs)
    throw bad_input("a job can come after {} others at most", max_other_jobs).in_field("after");
  check_field("origin", [&] { check_origin(job.origin); });
  if (job.watched) check_field("watched", [&] { check_watched(*job.watched); });
  check_folder("inputs_folder", job.inputs_folder);
  check_folder("working_folder", job.working_folder);
  if (!job.output_folder.empty()) check_field("output_folder", [&] { check_output_folder(job); });
  if (job.feed) check_field("feed", [&] { check_feed(job); });
  for (const auto& param : job.params)
    check_field("params." + param.first, [&] { check_param(param.first, param.second); });
  has_rounds ? check_app_job(job) : check_command(job);
  if (execution_of(job).takes_turns) check_function_job(job);
}

void check_label(std::string_view what, std::string_view text) {
  if (text.empty() || text.size() > max_label_bytes || printable(text) != text) {
    throw bad_input("{} must be one line of text, 1 to {} bytes long", what, max_label_bytes);
  }
}

}  // namespace traygrid
