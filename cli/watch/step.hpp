// One of the jobs that each file gets: what was typed for it, and the draft that this makes for a file.
#pragma once

#include "cli/submit/draft.hpp"
#include "cli/watch/arrival.hpp"

namespace traygrid::cli::watching {

class Step {
 public:
  // Steps count from 1. Throws bad_input for what would be wrong with any file.
  Step(JobOptions typed, int number);

  const JobOptions& options() const { return options_; }

  // `earlier` are the file's jobs of the steps before. Throws bad_input if the job cannot be made.
  Submission draft(const Arrival& arrival, const std::vector<JobId>& earlier) const;

 private:
  void settle_app();
  void settle_command(bool names_step);
  void fill_app_options(JobOptions& options, const Arrival& arrival) const;
  Table table_for(const Arrival& arrival) const;

  JobOptions options_;
  int number_;
  std::optional<AppDescription> app_;
  Table own_table_;  // The user's, or a row without cells for each pack.
};

// The words that decide what a step computes, and not how or where. They tell one watch from another.
std::vector<std::string> defining_words(const JobOptions& typed);

}  // namespace traygrid::cli::watching
