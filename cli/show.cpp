// All about one job: how it stands, what it runs on which files, and why its packs have failed.

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/failures.hpp"
#include "cli/listings.hpp"
#include "common/base/text.hpp"
#include "common/protocol/job_options.hpp"
#include "common/protocol/notices.hpp"
#include "common/protocol/program.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

constexpr std::size_t most_files_listed = 20;

struct WholeJob : JobStatus {
  std::optional<Submission> submission;
  std::vector<Cause> failures;
  std::vector<NoticeStatus> notices;
};
BOOST_DESCRIBE_STRUCT(WholeJob, (JobStatus), (submission, failures, notices))

// A shell reads it back as one word.
std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=:./@%{}").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  return !word.empty() && std::ranges::all_of(word, is_plain) ? word : shell_quoted(word);
}

void add_word(std::string& line, const std::string& word) {
  line.append(line.empty() ? "" : " ").append(quoted(word));
}

std::string command_of(const Submission& job) {
  std::string line = has_outputs(job.app) ? job.app : "";
  for (const auto& [name, value] : job.params) {
    if (has_outputs(job.app) ? value == Value(false) : name != "argv") continue;
    if (has_outputs(job.app)) add_word(line, "--" + name);
    if (const auto* words = std::get_if<std::vector<std::string>>(&value)) {
      for (const std::string& word : *words) add_word(line, word);
    } else if (value != Value(true)) {
      add_word(line, to_string(value));
    }
  }
  return line;
}

std::string options_of(const Submission& job) {
  std::string line;
  for (const JobOption& option : job_options()) {
    if (option.name == "name") continue;
    const bool is_flag = option.type == JobOption::Type::flag;
    for (const std::string& value : typed_values(job, option)) {
      add_word(line, (is_flag && !option.fallback.empty() ? "--no-" : "--") + option.name);
      if (!is_flag) add_word(line, value);
    }
  }
  return line;
}

std::string describe_feed(const JobStatus& job) {
  const FeedStatus& feed = job.feed.value();
  const std::string state = feed.failure          ? "cut short: " + *feed.failure
                            : feed.closed         ? "closed"
                            : job.waits_for_input ? "open, and the job waits for input"
                                                  : "open";
  return fmt::format("{}, {}; {}", counted(feed.pieces, "piece"), format_size(feed.bytes), state);
}

std::string jobs_text(const std::vector<JobId>& jobs) {
  return fmt::format("job{} {}", jobs.size() > 1 ? "s" : "", fmt::join(jobs, ", "));
}

std::vector<Cells> status_rows(const JobStatus& job) {
  std::vector<Cells> rows{{"Job", std::to_string(job.id.value)},
                          {"Name", job.name},
                          {"App", job.app},
                          {"Owner", job.owner},
                          {"State", name_of(job.state)},
                          {"Packs", describe_packs(job.packs)},
                          {"Priority", std::to_string(job.priority)},
                          {"Submitted", readable_time(job.submitted_at)}};
  if (job.ended_at) rows.push_back({"Ended", readable_time(*job.ended_at)});
  if (job.feed) rows.push_back({"Feed", describe_feed(job)});
  if (job.parent) rows.push_back({"Step of", jobs_text({*job.parent})});
  if (!job.children.empty()) rows.push_back({"Steps", jobs_text(job.children)});
  for (const auto& [name, value] : job.figures) rows.push_back({name, fmt::format("{:.6g}", value)});
  for (const std::string& warning : job.warnings) rows.push_back({"Warning", warning});
  if (job.error) rows.push_back({"Error", *job.error});
  return rows;
}

std::string progress_of(const NoticeStatus& notice) {
  if (notice.state == NoticeState::waiting) return "will be told when the job ends";
  if (notice.state == NoticeState::delivered) return "delivered";
  return (notice.state == NoticeState::failed ? "could not be delivered" : "not delivered yet") +
         (notice.problem ? ": " + *notice.problem : "");
}

void add_submission(std::vector<Cells>& rows, const Submission& job) {
  rows.push_back({"Command", command_of(job)});
  if (const std::string options = options_of(job); !options.empty()) rows.push_back({"Options", options});
  if (job.array) rows.push_back({"Array", job.array->text()});
  if (job.table) rows.push_back({"Columns", fmt::format("{}", fmt::join(job.table->columns, ", "))});
  if (!job.output_folder.empty()) rows.push_back({"Outputs in", job.output_folder});
  std::string folder;
  for (const LocalPath& given : job.origin) {
    if (std::exchange(folder, given.folder) != given.folder) rows.push_back({"Folder", folder});
    rows.push_back(
        {"Given", fmt::format("--{} {}", replace_all(given.option, "params.", ""), quoted(given.path))});
  }
  for (const std::string& input : job.job_inputs) rows.push_back({"Input", input});
  for (const File& file : std::span(job.inputs).first(std::min(job.inputs.size(), most_files_listed))) {
    rows.push_back({file.name == job.software ? "Software" : "Input",
                    fmt::format("{} ({})", file.name,
                                file.path.empty() ? format_size(size_of(file.parts)) : file.path)});
  }
  if (job.inputs.size() > most_files_listed)
    rows.push_back(
        {"Input", fmt::format("and {} more, which --json lists", job.inputs.size() - most_files_listed)});
}

void show_job(const Invocation& typed) {
  Session session = connect(typed);
  WholeJob job{session.get<JobStatus>(job_route(typed.job))};
  job.failures = causes_of(session, job);
  job.notices = session.get<Page<NoticeStatus>>(job_route(job.id, "/notices")).items;
  try {
    job.submission = session.get<Submission>(job_route(job.id, "/submission?packs=false"));
  } catch (const Error& error) {
    say("warning: what job {} runs cannot be shown: {}", job.id, error.what());
  }
  std::vector<Cells> rows = status_rows(job);
  for (const Cause& cause : job.failures) rows.push_back({"Failed", cause.text()});
  for (const NoticeStatus& notice : job.notices)
    rows.push_back({"Notice", fmt::format("{} {}", notice.target, progress_of(notice))});
  if (job.submission) add_submission(rows, *job.submission);
  print(typed.json ? json_document(job) : format_table(rows));
}

}  // namespace

void add_show_command(const Subcommand& traygrid) {
  traygrid
      .add_for_job("show", "Show a job's state, command, inputs, options and failures",
                   {"traygrid show 7", "traygrid show 7 --json"})
      .runs(show_job);
}

}  // namespace traygrid::cli
