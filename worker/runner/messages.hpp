// What the agent and its runners say to each other, as lines of JSON: first a Setup, then a Task for each
// pack, each answered by a Result. Both come from one release, so this needs no version.
#pragma once

#include "common/protocol/work.hpp"
#include "worker/sandbox/policy.hpp"

namespace traygrid::runner {

inline constexpr std::string_view command_program = "traygrid-runner";
inline constexpr std::string_view app_program = "traygrid-app-runner";

// These two may come at any time after the Setup, and get no answer.
inline constexpr std::string_view freeze_line = "freeze";
inline constexpr std::string_view thaw_line = "thaw";

// The device that a runner keeps for its whole life.
struct Seat {
  int threads = 1;
  std::optional<Backend> backend;  // For an app's packs.
  int ordinal = 0;
  std::vector<std::string> gpus;  // The identities of the cards that it holds.
  std::vector<int> cuda_ordinals;

  bool operator==(const Seat&) const = default;
};
BOOST_DESCRIBE_STRUCT(Seat, (), (threads, backend, ordinal, gpus, cuda_ordinals))

struct Setup {
  JobBrief job;
  Seat seat;
  std::string scratch_folder;  // The runner's own.
  std::vector<std::string> shares;
  sandbox::Policy sandbox;
  bool idle_priority = false;

  // Where a pack's new blobs go, each under its name. It is made if there are any.
  std::filesystem::path result_folder() const { return std::filesystem::path(scratch_folder) / "results"; }
};
BOOST_DESCRIBE_STRUCT(Setup, (), (job, seat, scratch_folder, shares, sandbox, idle_priority))

struct Task {
  Lease lease;
  std::string result_folder;  // Where the agent moves the new blobs to.
};
BOOST_DESCRIBE_STRUCT(Task, (), (lease, result_folder))

// What `traygrid-app-runner --probe BACKEND THREADS` prints. With 0 threads it has no paths.
struct Probe {
  std::vector<ComputePath> paths;
  std::string vector_instructions;
  std::vector<AppDescription> apps;
};
BOOST_DESCRIBE_STRUCT(Probe, (), (paths, vector_instructions, apps))

}  // namespace traygrid::runner
