// The options of a job, described once. The command line, the checks and the page's form read this table, and
// scripts/job_options.py writes the API's schema and Python's arguments from it.
//
// A new option is a member of Submission or Needs, a row in job_options.cpp, and the code that acts on it.
#pragma once

#include "common/protocol/submission.hpp"

namespace traygrid {

struct JobOption {
  enum class Scope { any, command, app };
  enum class Type { text, integer, size, duration, flag, texts, variables, jobs, shares };

  std::string name;    // It is the flag, and with '_' for '-' Python's keyword.
  std::string member;  // The submission has the value there, as in "needs.cpus".
  std::string group;   // The page shows it under this heading, and with this label.
  std::string label;
  std::string placeholder;
  std::string help;
  Scope scope = Scope::any;
  std::optional<int> least;  // An integer has both bounds or neither.
  std::optional<int> most;
  std::vector<std::string> choices;

  // These follow from the member.
  Type type = Type::text;
  std::string fallback;  // It is the default as it would be typed, or empty. A flag that is on has "true".

  bool takes_several() const { return type >= Type::texts; }
};
BOOST_DESCRIBE_ENUM(JobOption::Scope, any, command, app)
BOOST_DESCRIBE_ENUM(JobOption::Type, text, integer, size, duration, flag, texts, variables, jobs, shares)
BOOST_DESCRIBE_STRUCT(JobOption, (),
                      (name, member, group, label, placeholder, help, scope, least, most, choices, type,
                       fallback))

const std::vector<JobOption>& job_options();

// Sets the option's member from one value as it was typed, or adds that to its list. A flag is turned from
// its default. Throws bad_input.
void set_option(Submission& job, const JobOption& option, const std::string& typed);

// Gives the option's member its default again.
void reset_option(Submission& job, const JobOption& option);

// The values that would have to be typed to set the option as the job has it. A default needs none.
std::vector<std::string> typed_values(const Submission& job, const JobOption& option);

// Throws bad_input for an option that is out of its bounds or its choices, or is not for such a job.
void check_options(const Submission& job, JobOption::Scope scope);

}  // namespace traygrid
