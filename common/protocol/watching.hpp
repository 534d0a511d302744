// What the master remembers for `traygrid watch`, so that a file gets its jobs only once.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/protocol/status.hpp"
#include "common/protocol/watched_file.hpp"

namespace traygrid {

// A job of a watch. It is remembered after the job has been deleted, but then without the file's name.
struct WatchedJob {
  JobId job;
  std::optional<std::string> name;
  std::string name_sha256;
  int version = 1;
  int step = 1;
  Fingerprint fingerprint;
  std::optional<JobState> state;  // Nothing if it has been deleted.
  bool fetched = false;
};
BOOST_DESCRIBE_STRUCT(WatchedJob, (), (job, name, name_sha256, version, step, fingerprint, state, fetched))

// What lay in the folder when a watch began that leaves such files alone. Each file is a hash.
struct ExistingFiles {
  std::vector<std::string> files;
};
BOOST_DESCRIBE_STRUCT(ExistingFiles, (), (files))

struct StepSummary {
  int step = 1;
  std::string app;
  std::vector<int> follows;                  // The earlier steps that it waits for.
  std::map<std::string, std::int64_t> jobs;  // How many there are in each state.
};
BOOST_DESCRIBE_STRUCT(StepSummary, (), (step, app, follows, jobs))

// The watch that a job belongs to. The folder is empty if there is none.
struct WatchSummary {
  std::string folder;
  std::string name;  // Of this job's file.
  int step = 1;
  std::vector<StepSummary> steps;
  std::vector<WatchedJob> items;  // The jobs of a page of files, the newest file first.
  std::optional<std::string> next;
};
BOOST_DESCRIBE_STRUCT(WatchSummary, (), (folder, name, step, steps, items, next))

}  // namespace traygrid
