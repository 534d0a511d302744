// The stored state from which a scheduler starts.
#pragma once

#include "common/protocol/allotment.hpp"
#include "master/scheduler/effects.hpp"
#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

struct Snapshot {
  struct Job {
    Terms terms;
    JobRecord record;
    std::optional<RoundRecord> round;        // Absent while the round is being planned.
    std::optional<std::int64_t> last_index;  // The highest that has a record.
    std::vector<PackRecord> open_packs;
  };

  struct Worker {
    Offer offer;
    WorkerRecord record;
  };

  std::vector<Job> jobs;  // Those that have not ended.
  std::vector<Worker> workers;
  std::vector<Attempt> open_attempts;
  AttemptId last_attempt;
  std::vector<Check> checks;
  std::map<JobId, Terms> checked_jobs;  // They may have ended.
  std::vector<TrustRecord> trust;
  std::map<std::string, Allotment> allotments;  // By user; the others have the default.
  std::map<std::string, double> recent_use;  // By user, in core-seconds that have faded by `use_half_life`.
};

}  // namespace traygrid::scheduler
