// What the master tells users. schema/openapi.yaml documents these as JSON.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/protocol/feed.hpp"
#include "common/protocol/file.hpp"
#include "common/protocol/fleet.hpp"
#include "common/protocol/hardware.hpp"
#include "common/protocol/ids.hpp"
#include "common/protocol/invite.hpp"

namespace traygrid {

BOOST_DEFINE_ENUM_CLASS(JobState, waiting, running, paused, done, failed, cancelled)
BOOST_DEFINE_ENUM_CLASS(PackState, waiting, running, done, failed, cancelled)
BOOST_DEFINE_ENUM_CLASS(WorkerState, ready, computing, in_use, paused, draining, benched, offline)

inline bool has_ended(JobState state) { return state >= JobState::done; }

// Over all rounds so far. Plan steps are not counted.
struct PackCounts {
  std::int64_t total = 0;
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  std::int64_t done = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;

  bool operator==(const PackCounts&) const = default;
};
BOOST_DESCRIBE_STRUCT(PackCounts, (), (total, waiting, running, done, failed, cancelled))

struct JobStatus {
  JobId id;
  std::string name;
  std::string app;
  std::string owner;
  JobState state = JobState::waiting;
  int priority = 0;
  PackCounts packs;
  std::vector<std::string> columns;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
  std::optional<std::string> error;  // Why the job, or the first of its packs to fail, did.
  std::string submitted_at;          // ISO 8601, in UTC.
  std::optional<std::string> ended_at;
  std::optional<std::chrono::milliseconds> time_left;  // Of the present round, at its recent pace.
  bool has_outputs = false;                            // Otherwise its results are those of its packs.
  bool waits_for_input = false;                        // Its app can plan nothing until there is news.
  std::optional<FeedStatus> feed;
  std::optional<JobId> parent;         // The job that has started this one.
  std::vector<JobId> children;         // Those that this one has started, in their order, less the deleted.
  std::optional<JobId> awaited_child;  // It waits for this one, or has ended while it did.
};
BOOST_DESCRIBE_STRUCT(JobStatus, (),
                      (id, name, app, owner, state, priority, packs, columns, figures, warnings, error,
                       submitted_at, ended_at, time_left, has_outputs, waits_for_input, feed, parent,
                       children, awaited_child))

struct PackStatus {
  int round = 1;
  std::int64_t index = 1;
  PackState state = PackState::waiting;
  int attempts = 0;
  std::optional<std::string> worker;
  std::optional<Backend> backend;
  std::optional<int> exit_code;
  std::optional<std::string> error;
  std::optional<std::chrono::milliseconds> runtime;
  std::optional<std::uint64_t> peak_memory_bytes;
  std::optional<std::chrono::milliseconds> cpu_time;
};
BOOST_DESCRIBE_STRUCT(PackStatus, (),
                      (round, index, state, attempts, worker, backend, exit_code, error, runtime,
                       peak_memory_bytes, cpu_time))

// What an attempt leaves behind.
struct Products {
  static constexpr bool sparse = true;

  std::vector<Part> stdout_parts;
  std::vector<Part> stderr_parts;
  std::vector<File> files;
};
BOOST_DESCRIBE_STRUCT(Products, (), (stdout_parts, stderr_parts, files))

struct PackDetail : PackStatus {
  std::vector<std::string> values;   // Its row of the table.
  std::optional<Products> products;  // Of its last attempt that came to an end.
};
BOOST_DESCRIBE_STRUCT(PackDetail, (PackStatus), (values, products))

struct WorkerStatus {
  WorkerId id;
  std::string name;
  WorkerState state = WorkerState::offline;
  int cpus = 0;
  std::uint64_t memory_bytes = 0;
  std::vector<Card> gpus;
  std::vector<Backend> backends;  // Those that work.
  std::string version;
  std::string os;
  std::string processor;
  std::string vector_instructions;
  std::vector<std::string> tags;
  std::vector<ComputePath> paths;  // Also those that do not work, each with its problem.
  int running = 0;
  std::optional<std::string> reason;       // Why it is benched or, for admins, why its owner has it.
  std::optional<std::string> key_problem;  // Why it takes no releases and plug-ins, and what would mend that.
  std::optional<JobId> reserved_for;
  std::string sandbox;
  std::vector<Share> shares;
  std::int64_t packs_done = 0;           // Since it joined.
  std::chrono::milliseconds computed{};  // The running time of those packs.
  std::optional<std::string> last_seen;  // ISO 8601, in UTC.
  std::optional<Absence> absence;        // It is unknown just after the master has started.
  std::vector<Trouble> problems;
  // Only admins learn the rest.
  std::optional<std::string> address;  // Its last call came from there.
  std::vector<std::string> own_addresses;
  std::optional<MachineLoad> load;
  bool can_wake = false;
  std::optional<std::string> waking;  // Of an offline worker: how waking it goes, or why it cannot be woken.
};
BOOST_DESCRIBE_STRUCT(WorkerStatus, (),
                      (id, name, state, cpus, memory_bytes, gpus, backends, version, os, processor,
                       vector_instructions, tags, paths, running, reason, key_problem, reserved_for, sandbox,
                       shares, packs_done, computed, last_seen, absence, problems, address, own_addresses,
                       load, can_wake, waking))

// What an order for a tag has come to for one worker.
struct OrderOutcome {
  WorkerStatus worker;
  std::optional<std::string> refusal;
};
BOOST_DESCRIBE_STRUCT(OrderOutcome, (), (worker, refusal))

// Why a job's packs wait, in plain words.
struct Explanation {
  bool can_run = true;  // False if no connected worker could take them even when idle.
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(Explanation, (), (can_run, reason))

struct GridStatus {
  std::string version;
  std::vector<std::string> urls;
  std::string name;  // The caller's.
  Role role = Role::user;
  bool must_log_in = false;  // The caller has an invite whose uses are counted, to be traded for a token.
  std::string release_key;
  std::optional<std::string> sign_on;  // The single sign-on by which the caller has come, if any.
};
BOOST_DESCRIBE_STRUCT(GridStatus, (), (version, urls, name, role, must_log_in, release_key, sign_on))

struct BlobList {
  std::vector<std::string> blobs;
};
BOOST_DESCRIBE_STRUCT(BlobList, (), (blobs))

template <typename T>
struct Page {
  std::vector<T> items;
  std::optional<std::string> next;  // The `after` that asks for the next page.

  BOOST_DESCRIBE_CLASS(Page, (), (items, next), (), ())
};

// The body of every error reply (RFC 9457).
struct Problem {
  std::string title;
  int status = 0;
  std::string detail;
  std::optional<std::string> field;  // The member of the request that is at fault.
};
BOOST_DESCRIBE_STRUCT(Problem, (), (title, status, detail, field))

}  // namespace traygrid
