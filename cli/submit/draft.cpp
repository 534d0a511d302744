#include "cli/submit/draft.hpp"

#include <algorithm>

#include "cli/submit/origin.hpp"
#include "cli/submit/sharing.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/protocol/job_options.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/text/printable.hpp"

namespace traygrid::cli {
// A variable overrides only the one of its name.
void take_options(const JobOptions& options, Submission& job) {
  for (const JobOption& option : job_options()) {
    if (!options.typed.contains(option.name)) continue;
    if (option.type != JobOption::Type::variables) reset_option(job, option);
    for (const std::string& typed : options.typed.at(option.name)) set_option(job, option, typed);
  }
  if (!options.table && !(options.decimal_comma.empty() && options.encoding.empty()))
    throw bad_input("--decimal-comma and --encoding say how to read a --table, and there is none");
  if (options.typed.contains("checkpoint-every") && job.checkpoint.empty())
    throw bad_input("--checkpoint-every needs --checkpoint, to say which files are to be saved");
  if (options.typed.contains("shared")) settle_shares(job.needs.shares);
}

Submission draft_job(const JobOptions& options, Submission job) {
  take_options(options, job);
  std::string name = std::move(job.name);
  options.app.empty() ? draft_command(options, job) : draft_app(options, job);
  const std::string default_name = excerpt(printable(std::exchange(job.name, std::move(name))));
  for (const auto& [option, path] : software_options) {
    if (options.*path) add_to_origin(job, option, *(options.*path));
  }
  const auto can_travel = [](const LocalPath& given) {
    return json::can_carry(given.path) && json::can_carry(given.folder);
  };
  if (!std::ranges::all_of(job.origin, can_travel)) job.origin.clear();
  check_submission(job);
  if (job.name.empty()) job.name = default_name;
  return job;
}

}  // namespace traygrid::cli
