// What a user asks of the grid.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/protocol/base_types.hpp"
#include "common/protocol/feed.hpp"
#include "common/protocol/file.hpp"
#include "common/protocol/ids.hpp"
#include "common/protocol/index_set.hpp"
#include "common/protocol/watched_file.hpp"

namespace traygrid {

inline constexpr int max_priority = 1'000'000;
inline constexpr std::size_t max_other_jobs = 10'000;  // That one comes after, or takes results of.

// What one pack needs of a worker.
struct Needs {
  std::optional<int> cpus;  // By default one for a command, and what the worker can spare for an app.
  int gpus = 0;
  std::uint64_t memory_bytes = 0;
  std::string os;  // Empty for any.
  std::vector<std::string> tags;
  std::optional<Backend> backend;
  bool network = false;  // Only on workers whose owners allow it.
  std::vector<Share> shares;
  std::string gpu_maker;  // Of a command's GPUs. Empty for NVIDIA.
};
BOOST_DESCRIBE_STRUCT(Needs, (), (cpus, gpus, memory_bytes, os, tags, backend, network, shares, gpu_maker))

// What all of a job's packs have in common.
struct JobSpec {
  std::string app;
  std::string name;
  Params params;
  std::vector<File> inputs;
  // On the submitter's machine, as absolute paths: the folder that an app's inputs are named from, and the
  // one that the job was submitted in. Empty if unknown.
  std::string inputs_folder;
  std::string working_folder;
  std::map<std::string, std::string> env;
  std::vector<std::string> collect;
  std::vector<std::string> collect_optional;  // Patterns that need not match.
  std::string software;  // The name of the input that is unpacked, once for each worker, and put on PATH.
  std::vector<std::string> checkpoint;  // Patterns of the files that a pack's next attempt starts with.
  std::chrono::milliseconds checkpoint_interval = std::chrono::minutes(15);
  std::string output_folder;  // If set, an app writes its outputs here, on a writable share.

  Needs needs;
  int priority = 0;
  std::optional<int> max_running;  // So many of its packs may be on workers at once.
  std::optional<std::chrono::milliseconds> timeout;
  int retries = 2;
  // The job stops when this many packs have failed for good; 0 for never. By default, at 20 if none has
  // succeeded.
  std::optional<int> max_failures;
  int replicas = 1;        // Each pack runs on this many machines, and a majority must agree.
  bool duplicates = true;  // Whether an idle worker may run a second copy of a straggler.
  JobIds after;            // These must all be done first.

  std::optional<FeedTerms> feed;  // If set, the job also has an input that grows.
};
BOOST_DESCRIBE_STRUCT(JobSpec, (),
                      (app, name, params, inputs, inputs_folder, working_folder, env, collect,
                       collect_optional, software, checkpoint, checkpoint_interval, output_folder, needs,
                       priority, timeout, retries, max_failures, replicas, duplicates, after, max_running,
                       feed))

// A path that the submitter gave, and from which a rerun reads anew. No worker sees it.
struct LocalPath {
  std::string option;  // Such as "input" and "software", or "params.scan" for an app's.
  std::string path;    // It may have placeholders.
  std::string folder;  // A relative path starts here.
};
BOOST_DESCRIBE_STRUCT(LocalPath, (), (option, path, folder))

struct Submission : JobSpec {
  std::optional<IndexSet> array;
  std::optional<Table> table;
  std::map<std::string, std::vector<File>> pack_inputs;  // Files for single packs, by index.
  std::vector<std::string> job_inputs;                   // Each is an OutputOf, as text.
  std::vector<LocalPath> origin;
  std::optional<JobId> inherits;  // Those of its packs that are done in this earlier job do not run again.
  // These are told of its end. A webhook's URL is a secret, so no worker sees them.
  std::vector<std::string> notify;
  std::optional<WatchedFile> watched;

  // A command's packs.
  IndexSet indices() const;
};
BOOST_DESCRIBE_STRUCT(Submission, (JobSpec),
                      (array, table, pack_inputs, job_inputs, origin, inherits, notify, watched))

// Throws bad_input for whatever is wrong with the job in itself. The params are the app's to judge.
void check_submission(const Submission& job);

// Throws bad_input unless `text` is fit to be the name of a job, user, worker or tag.
void check_label(std::string_view what, std::string_view text);

}  // namespace traygrid
