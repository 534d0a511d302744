// Results of another job, named as an input: job:12, or job:12/PATH. They never leave the grid.
#pragma once

#include "common/protocol/submission.hpp"

namespace traygrid {

struct OutputOf {
  JobId job;
  std::string path;  // A file or folder among those that `fetch` would write; empty for all of them.

  // Nothing if `text` is of another form, and so names an ordinary file.
  static std::optional<OutputOf> parse(std::string_view text);

  std::string text() const;
  // What holds the whole job, in a pack's folder or among an app's inputs.
  std::string folder() const;
  // What a command finds it under: the last part of its path.
  std::string name() const;
};

// Throws bad_input if one of `job_inputs` is ill-formed, or would take the name of another input.
void check_job_inputs(const Submission& job);

// Moves the results that an app's options name into `job_inputs`, and has those options name their places.
void gather_job_inputs(const AppDescription& app, Submission& job);

}  // namespace traygrid
