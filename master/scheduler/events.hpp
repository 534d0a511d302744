// What the scheduler is told.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "common/protocol/execution.hpp"
#include "common/protocol/work.hpp"

namespace traygrid::scheduler {

// Monotonic, and standing still while the master does.
using Time = std::chrono::milliseconds;

// In a user's share, a GPU counts as so many cores, and past use counts half as much after this time.
inline constexpr int cores_per_gpu = 8;
inline constexpr Time use_half_life = std::chrono::hours(6);

struct Settings {
  Time lease_timeout = std::chrono::seconds(20);
  bool checks = false;  // Whether idle workers run a sample of finished packs again.

  // A waiting worker is answered this often, which makes its next call the heartbeat.
  Time poll_time() const { return std::min<Time>(lease_timeout / 4, std::chrono::seconds(30)); }
};

// How far a job has come whose packs another's wait for, each for the one of its own index.
struct Upstream {
  JobId job;
  std::int64_t reached = -1;          // No later pack is done.
  std::set<std::int64_t> unfinished;  // Nor are these earlier ones.

  bool lacks(std::int64_t index) const { return index > reached || unfinished.contains(index); }
};

// What the scheduler needs to know of a job.
struct Terms {
  JobId id;
  std::string owner;
  std::string app;
  int app_version = 1;
  Needs needs;
  int priority = 0;
  int retries = 0;
  std::optional<int> max_failures;
  int replicas = 1;
  bool duplicates = true;
  std::vector<JobId> after;  // These must all be done before it begins.
  std::vector<Upstream> upstream;
  bool takes_results = false;  // Of other jobs, which must be looked up for its leases.
  std::string data_key;        // The same for jobs that have the same bulk input; empty if it has none.
  Execution execution;
  std::optional<Time> timeout;
  std::optional<Time> checkpoint_interval;  // If it keeps checkpoints.
  std::optional<int> max_running;
  std::optional<JobId> parent;
  std::optional<JobId> awaited_child;  // It plans no further until the coordinator takes this away.
};

struct Offer {
  WorkerProfile profile;
  bool planner = false;  // The master's own worker, which takes plan steps and nothing else.
};

struct PlannedPack {
  std::optional<Dealing> dealing;
  std::uint64_t bytes = 0;  // A worker that has none of its data must fetch so much.
};

// A Result, less what only the store needs.
struct Report {
  AttemptId attempt;
  Outcome outcome = Outcome::done;
  bool begun = true;
  Time runtime{};
  Time waited{};
  std::uint64_t result_bytes = 0;
  std::int64_t planned_packs = 0;
  std::uint64_t pack_memory_bytes = 0;
  std::string error;
  std::string digest;  // Of its products, where the job has replicas or may be checked.
  std::vector<int> majority;
  std::vector<PlannedPack> packs;    // It may be empty, if there is nothing to say of them.
  bool waits = false;                // Its plan has no packs, and waits for input.
  bool starts_child = false;         // It waits for that, whatever else has come.
  std::uint64_t expected_bytes = 0;  // The plan expects so much of its outputs to travel to the master.

  bool found_no_room() const { return outcome == Outcome::returned && !error.empty(); }
};

struct Call {
  Holdings holdings;
  std::vector<Report> reports;
  bool leaving = false;
  std::optional<Withholding> withheld;
  std::optional<WorkerProfile> profile;  // If it has changed.
  std::optional<Time> time_left;
  Traffic traffic;
};

}  // namespace traygrid::scheduler
