// What the scheduler asks for: records to store, and answers to send once those are on disk.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "common/protocol/work.hpp"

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

struct Attempt {
  AttemptId id;
  PackId pack;
  WorkerId worker;
  Resources resources;
  Phase phase = Phase::queued;
  bool begun = false;
};

struct PackRecord {
  PackId id;
  PackState state = PackState::waiting;
  int attempts = 0;  // Runs begun.
  int failures = 0;
  std::optional<WorkerId> worker;
};

// The result that this call reports for `attempt` is now the pack's.
struct ResultRecord {
  AttemptId attempt;
  PackId pack;
  PackState state = PackState::done;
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

  bool operator==(const JobRecord&) const = default;
};

// Each holds the whole new state of its row.
using Record = std::variant<Attempt, PackRecord, ResultRecord, RoundRecord, JobRecord>;

struct Answer {
  WorkerId worker;
  std::vector<Receipt> receipts;
  std::vector<Attempt> leases;
  std::vector<AttemptId> stop;
  std::vector<AttemptId> recall;
};

struct Effects {
  std::vector<Record> records;
  std::vector<Answer> answers;  // At most one for each worker, to its latest call.
};

}  // namespace traygrid::scheduler
