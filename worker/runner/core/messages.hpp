// What the agent and its runners say to each other, as lines of JSON. The first is the sandbox's Policy, so
// that a runner can make ready before it has a job. Then the agent gives Orders, and the runner sends Words.
// Both come from one release, so this needs no version.
#pragma once

#include "common/protocol/execution.hpp"
#include "common/protocol/live.hpp"
#include "common/protocol/work.hpp"
#include "worker/doctor/checks.hpp"
#include "worker/sandbox/policy.hpp"

namespace traygrid::runner {

inline constexpr std::string_view command_program = "traygrid-runner";
inline constexpr std::string_view app_program = "traygrid-app-runner";

inline std::string_view program_for(const JobSpec& job) {
  return execution_of(job).runner == RunnerProgram::command ? command_program : app_program;
}

// The device that a runner keeps for its whole life.
struct Seat {
  int threads = 1;
  std::optional<Backend> backend;  // For an app's packs.
  int ordinal = 0;
  std::vector<std::string> gpus;  // The identities of the cards that it holds.
  std::string gpu_maker;

  bool operator==(const Seat&) const = default;
};
BOOST_DESCRIBE_STRUCT(Seat, (), (threads, backend, ordinal, gpus, gpu_maker))

struct Setup {
  JobBrief job;
  Seat seat;
  std::string scratch_folder;  // The runner's own.
  std::vector<std::string> shares;
  sandbox::Policy sandbox;
  bool idle_priority = false;
  std::string software_folder;          // Where the job's software is, or is to be unpacked.
  std::string shortcut;                 // A link to the scratch folder, if that has a long path.
  std::uint64_t lent_memory_bytes = 0;  // For all packs together; 0 for no limit.

  // Where a pack's new blobs go, each under its name. It is made if there are any.
  std::filesystem::path result_folder() const { return std::filesystem::path(scratch_folder) / "results"; }
};
BOOST_DESCRIBE_STRUCT(Setup, (),
                      (job, seat, scratch_folder, shares, sandbox, idle_priority, software_folder, shortcut,
                       lent_memory_bytes))

struct Task {
  Lease lease;
  std::string result_folder;  // Where the agent moves the new blobs to.
  bool late_blobs = false;    // Each is asked for before it is read.
  // A trial has one of these in place of a lease. It is answered with findings, or with the seat's paths.
  std::optional<doctor::Decoys> decoys;
  bool is_survey = false;
};
BOOST_DESCRIBE_STRUCT(Task, (), (lease, result_folder, late_blobs, decoys, is_survey))

// Asks what a command has printed beyond these bytes.
struct Inquiry {
  AttemptId attempt;
  std::uint64_t output_bytes = 0;
  std::uint64_t error_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Inquiry, (), (attempt, output_bytes, error_bytes))

// Asks a command to save its state and end. Its result is then a hand-back.
struct Dismissal {
  AttemptId attempt;
  std::chrono::milliseconds grace{};
};
BOOST_DESCRIBE_STRUCT(Dismissal, (), (attempt, grace))

// Has a command killed for breaking a limit. Its result then holds what it printed, and is the runner's last.
struct Halt {
  AttemptId attempt;
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(Halt, (), (attempt, reason))

// Each has one member. The setup comes once, before any task.
struct Order {
  static constexpr bool sparse = true;

  std::optional<Setup> setup;
  std::optional<Task> task;
  std::optional<bool> frozen;
  std::optional<Inquiry> inquiry;
  std::optional<Dismissal> dismissal;
  std::optional<Halt> halt;
  std::optional<Part> delivery;  // The blob that the runner wanted.
};
BOOST_DESCRIBE_STRUCT(Order, (), (setup, task, frozen, inquiry, dismissal, halt, delivery))

// The first is empty, and says that the runner is ready. Each other has one member. A task ends with its
// result.
struct Word {
  static constexpr bool sparse = true;

  std::optional<Result> result;
  std::optional<Printed> printed;
  std::optional<Checkpoint> checkpoint;
  std::optional<Part> wanted;
  std::vector<doctor::Finding> findings;
  std::vector<ComputePath> paths;
  bool is_spent = false;  // Goes with a result, and says that the next task needs a new runner.
};
BOOST_DESCRIBE_STRUCT(Word, (), (result, printed, checkpoint, wanted, findings, paths, is_spent))

// What `traygrid-app-runner --probe BACKEND THREADS` prints. With 0 threads it has no paths.
struct Probe {
  std::vector<ComputePath> paths;
  std::string vector_instructions;
  std::vector<AppDescription> apps;
};
BOOST_DESCRIBE_STRUCT(Probe, (), (paths, vector_instructions, apps))

}  // namespace traygrid::runner
