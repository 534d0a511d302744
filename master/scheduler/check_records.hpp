// What is stored of checks: the reruns of finished packs by which machines test each other. checks.hpp has
// the rules.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "common/protocol/work.hpp"

namespace traygrid::scheduler {

// One machine's result for a checked pack. It has the worker's name and machine, for the worker may leave.
struct CheckRun {
  AttemptId attempt;
  WorkerId worker;
  std::string name;
  MachineMarks machine;
  bool on_gpu = false;
  std::string arithmetic;  // It is the same for runs that should round alike.
  std::string digest;

  bool is_from(WorkerId other, const MachineMarks& its_machine) const {
    return worker == other || is_same_machine(machine, its_machine);
  }
};
BOOST_DESCRIBE_STRUCT(CheckRun, (), (attempt, worker, name, machine, on_gpu, arithmetic, digest))

enum class Comparison { agree, differ };
BOOST_DESCRIBE_ENUM(Comparison, agree, differ)

struct Check {
  JobId job;
  int round = 1;
  std::int64_t index = 1;
  std::uint64_t memory_bytes = 0;
  std::vector<CheckRun> runs;  // The first is the one that the job has used. There are three at most.
  std::vector<Comparison> comparisons;  // They are of the runs 0 and 1, then 0 and 2, and then 1 and 2.

  // A check goes by the number of the attempt that it checks.
  AttemptId id() const { return runs.front().attempt; }
  PackId pack() const { return {job, round, index}; }
  bool is_disputed() const { return !comparisons.empty() && comparisons.front() == Comparison::differ; }
};
BOOST_DESCRIBE_STRUCT(Check, (), (job, round, index, memory_bytes, runs, comparisons))

// A worker runs a check's pack again, or the planner compares two of its results.
struct CheckLease {
  AttemptId attempt;
  AttemptId check;
  WorkerId worker;
  Resources resources;
  std::vector<AttemptId> rivals;  // It is empty for a rerun.
};

struct CheckLeaseEnded {
  AttemptId attempt;
};

struct CheckSaved {
  Check check;
  bool has_new_run = false;  // The result of its last run is in this call, and is to be kept.
};

// Two machines disagree. The admin is told, and the job has a warning until the dispute is settled.
struct CheckDisputed {
  Check check;
  std::string description;
};

struct CheckEnded {
  AttemptId check;
  JobId job;
  bool settles_dispute = false;
};

// What checks have shown of a worker.
struct TrustRecord {
  WorkerId worker;
  int passed_checks = 0;
  std::optional<std::string> fault;  // It says why the worker is benched until an admin enables it.
};

// A machine has been shown wrong, so nothing that its workers have computed can be relied on.
struct WrongMachine {
  std::vector<WorkerId> workers;
  std::string name;
  std::string fault;
};

using CheckRecord = std::variant<CheckLease, CheckLeaseEnded, CheckSaved, CheckDisputed, CheckEnded,
                                 TrustRecord, WrongMachine>;

}  // namespace traygrid::scheduler
