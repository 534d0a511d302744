// What the scheduler asks for: records to store, and answers to send once those are on disk.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "common/protocol/work.hpp"
#include "master/scheduler/check_records.hpp"

namespace traygrid::scheduler {

enum class Phase {
  queued,     // Leased ahead of time; it can be taken back.
  running,    // Fetching its inputs or computing.
  uploading,  // Computed.
  lapsed,     // Its worker fell silent and the pack was offered again, but a result would still count.
  done,
  failed,
  returned,
  lost,     // Its worker started afresh without it, or never came back.
  stopped,  // No longer needed.
};
BOOST_DESCRIBE_ENUM(Phase, queued, running, uploading, lapsed, done, failed, returned, lost, stopped)

inline bool is_live(Phase phase) { return phase < Phase::lapsed; }
inline bool is_open(Phase phase) { return phase <= Phase::lapsed; }

// What the master wants of a live attempt, beyond its worker's own course.
enum class Directive { proceed, recall, freeze, evict };
BOOST_DESCRIBE_ENUM(Directive, proceed, recall, freeze, evict)

struct Attempt {
  AttemptId id;
  PackId pack;
  WorkerId worker;
  Resources resources;
  Phase phase = Phase::queued;
  bool begun = false;
  Directive directive = Directive::proceed;
  bool compares = false;  // It compares the pack's replicas, and does not compute it.

  // Whether it takes up its share of its worker.
  bool is_running() const { return phase == Phase::running && directive < Directive::freeze; }
  bool is_frozen() const { return directive == Directive::freeze; }
};

// One replica's result, waiting for the others.
struct Vote {
  AttemptId attempt;
  WorkerId worker;
  std::string digest;
  MachineMarks machine;

  bool speaks_for(WorkerId other, const MachineMarks& its_machine) const {
    return worker == other || is_same_machine(machine, its_machine);
  }
};
BOOST_DESCRIBE_STRUCT(Vote, (), (attempt, worker, digest, machine))

struct PackRecord {
  PackId id;
  PackState state = PackState::waiting;
  int attempts = 0;  // Runs begun.
  int failures = 0;
  std::optional<WorkerId> worker;
  std::vector<WorkerId> failed_on;
  std::vector<Vote> votes;
  bool is_new = false;  // It has no row yet.
};

// The result that this call reports for `attempt` is to be kept as a vote.
struct VoteRecord {
  AttemptId attempt;
  PackId pack;
};

// The result of `attempt` is now the pack's. It is in this call, unless it is a vote.
struct ResultRecord {
  AttemptId attempt;
  PackId pack;
  PackState state = PackState::done;
  bool voted = false;
};

struct RoundRecord {
  JobId job;
  int round = 1;
  IndexSet indices;
  std::uint64_t pack_memory_bytes = 0;
};

struct JobRecord {
  JobId id;
  JobState state = JobState::waiting;
  int round = 1;
  PackCounts packs;
  int priority = 0;
  std::optional<std::string> error;  // Why the job was stopped, where no single pack says so.
  bool only_counts_changed = false;  // Since the job's last record.
  bool waits_for_input = false;
  bool has_family = false;  // It has a parent, or waits for a child.
};

enum class Mode {
  enabled,
  draining,  // It finishes the packs that it has begun, and gets no more.
  disabled,  // It hands them back.
};
BOOST_DESCRIBE_ENUM(Mode, enabled, draining, disabled)

// What an admin has decided about a worker.
struct WorkerRecord {
  WorkerId id;
  Mode mode = Mode::enabled;
  std::optional<JobId> reserved_for;  // Until that job ends.
  bool removed = false;
};

// Each holds the whole new state of its row.
using Record =
    std::variant<Attempt, PackRecord, VoteRecord, ResultRecord, RoundRecord, JobRecord, WorkerRecord>;

struct Answer {
  WorkerId worker;
  std::vector<Receipt> receipts;
  std::vector<Attempt> leases;
  std::vector<AttemptId> stop;
  std::vector<AttemptId> recall;
  std::vector<AttemptId> evict;
  std::vector<AttemptId> freeze;
  std::vector<AttemptId> thaw;
  std::optional<CheckLease> check;

  bool empty() const {
    return receipts.empty() && leases.empty() && stop.empty() && recall.empty() && evict.empty() &&
           freeze.empty() && thaw.empty() && !check;
  }
};

struct Effects {
  std::vector<Record> records;
  std::vector<Answer> answers;             // At most one for each worker, to its latest call.
  std::vector<CheckRecord> check_records;  // They are stored after `records`.
};

}  // namespace traygrid::scheduler
