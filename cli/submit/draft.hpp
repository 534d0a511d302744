// A job as it is typed, and as it stands before its files have been sent.
#pragma once

#include <filesystem>

#include "common/protocol/submission.hpp"

namespace traygrid::cli {

struct JobOptions {
  std::string app;                                 // Empty for a command.
  std::map<std::string, std::string> app_options;  // Those that were typed. Zero bytes part several files.
  std::optional<AppDescription> plugin;            // If the app is not built in.
  std::vector<std::string> argv;

  std::optional<std::string> array;
  std::optional<std::string> table;
  std::string decimal_comma;
  std::string encoding;
  std::vector<std::string> inputs;
  std::optional<std::string> software;
  std::optional<std::string> requirements;
  std::optional<std::string> conda;
  std::map<std::string, std::vector<std::string>>
      typed;  // These are the options of job_options.hpp, by name.
};

// The options that name a command's software, by their names.
inline const std::map<std::string, std::optional<std::string> JobOptions::*> software_options{
    {"software", &JobOptions::software},
    {"requirements", &JobOptions::requirements},
    {"conda", &JobOptions::conda}};

// The job that `options` describe, checked as far as this machine can. Each input has its `path`, and no
// parts yet. They override what `job` has from an earlier one, whose inputs are named only by its origin.
// Throws bad_input.
Submission draft_job(const JobOptions& options, Submission job = {});

// The parts of `draft_job`: for every job, and for each kind.
void take_options(const JobOptions& options, Submission& job);
void draft_command(const JobOptions& options, Submission& job);
void draft_app(const JobOptions& options, Submission& job);
// An app's typed options, over those in `params` and with its defaults. It looks at no file.
Params app_params(const JobOptions& options, const AppDescription& app, Params params = {});

}  // namespace traygrid::cli
