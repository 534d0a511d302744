#include "common/protocol/output_of.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/protocol/execution.hpp"
#include "common/text/placeholders.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {

std::optional<OutputOf> OutputOf::parse(std::string_view text) {
  constexpr std::string_view prefix = "job:";
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  const std::string_view digits = text.substr(0, text.find('/'));
  const auto number = parse_integer(digits);
  if (!number || digits.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  std::string path = std::filesystem::path("." + std::string(text.substr(digits.size())))
                         .lexically_normal()
                         .generic_string();
  if (path.ends_with('/')) path.pop_back();
  return OutputOf{{*number}, path == "." ? "" : path};
}

std::string OutputOf::text() const { return fmt::format("job:{}{}{}", job, path.empty() ? "" : "/", path); }

std::string OutputOf::folder() const { return fmt::format("job-{}", job); }

std::string OutputOf::name() const { return path.empty() ? folder() : path.substr(path.rfind('/') + 1); }

// The names that placeholders make are checked as each pack goes out.
void check_job_inputs(const Submission& job) {
  if (job.job_inputs.size() > max_other_jobs)
    throw bad_input("a job can take {} inputs from other jobs at most", max_other_jobs);
  std::map<std::string, std::string> takers;
  for (const File& file : job.inputs) takers.emplace(file.name.substr(0, file.name.find('/')), file.name);
  for (const std::string& text : job.job_inputs) {
    const auto source = OutputOf::parse(text);
    if (!source) throw bad_input("'{}' names no job's results: write job:12, or job:12/PATH", text);
    if (!source->path.empty()) check_file_name(source->path);
    if (job.table) check_placeholders(text, job.table->columns);
    // An app reads them where they lie, in their job's folder.
    const bool is_copied = execution_of(job).copies_inputs;
    const std::string name = is_copied ? source->name() : source->folder();
    const std::string taker = is_copied ? source->text() : fmt::format("job:{}", source->job);
    if (const std::string& first = takers.emplace(name, taker).first->second; first != taker) {
      throw bad_input("{} and {} would both arrive as '{}': take the whole of job:{}, which arrives as {}",
                      first, text, name, source->job, source->folder());
    }
  }
}

void gather_job_inputs(const AppDescription& app, Submission& job) {
  const auto gather = [&](std::string& name) {
    const auto output = OutputOf::parse(name);
    if (!output) return;
    job.job_inputs.push_back(name.substr(0, name.find(":/")));  // FILE:/path names a part of a file.
    name = output->path.empty() ? output->folder() : output->folder() + '/' + output->path;
  };
  for (const Option& option : app.options) {
    const auto param = job.params.find(option.name);
    if (param == job.params.end() || !option.names_files()) continue;
    if (auto* name = std::get_if<std::string>(&param->second)) gather(*name);
    if (auto* names = std::get_if<std::vector<std::string>>(&param->second))
      std::ranges::for_each(*names, gather);
  }
}

}  // namespace traygrid
