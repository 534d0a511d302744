// An unfinished job: its current round, and which of that round's packs wait, run and have ended.
//
// Only open packs, those leased at least once and not yet ended, take memory. The rest of the round is a
// cursor.
#pragma once

#include <map>
#include <set>

#include "master/scheduler/snapshot.hpp"

namespace traygrid::scheduler {

struct Pack {
  PackRecord record;
  std::vector<AttemptId> attempts;  // The open ones.
};

class Job {
 public:
  explicit Job(Terms terms);
  explicit Job(const Snapshot::Job& stored);

  // With the memory that the round's plan asks for.
  const Terms& terms() const { return terms_; }
  JobRecord record() const;
  int round() const { return round_; }
  bool is_planning() const { return planning_; }
  bool is_round_over() const { return !next_fresh_ && open_.empty(); }
  // Packs that nobody holds.
  std::int64_t offered() const { return fresh_ + std::ssize(offered_again_); }

  void begin_planning();
  void begin_round(const RoundRecord& round);
  void end(JobState state) { ending_ = state; }

  // The offered pack with the lowest index.
  Pack& take_pack();
  Pack& pack(std::int64_t index) { return open_.at(index); }
  const std::map<std::int64_t, Pack>& open_packs() const { return open_; }
  void set_offered(const Pack& pack, bool offered);
  void set_state(Pack& pack, PackState state);
  void forget(const Pack& pack);

  // A moving average over the round's packs; nothing before the first has ended.
  std::optional<std::chrono::duration<double>> typical_runtime() const { return typical_runtime_; }
  void note_runtime(Time runtime);

 private:
  void count(PackState state, std::int64_t change);

  Terms terms_;
  std::uint64_t asked_memory_bytes_;
  int round_ = 0;
  bool planning_ = false;
  std::optional<JobState> ending_;
  PackCounts counts_;
  IndexSet indices_;
  std::optional<std::int64_t> next_fresh_;
  std::int64_t fresh_ = 0;
  std::map<std::int64_t, Pack> open_;
  std::set<std::int64_t> offered_again_;
  std::optional<std::chrono::duration<double>> typical_runtime_;
};

}  // namespace traygrid::scheduler
