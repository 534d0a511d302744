// An unfinished job: its current round, and which of that round's packs wait, run and have ended.
//
// Only open packs, those leased at least once and not yet ended, take memory. The rest of the round is a
// cursor. A round with shards goes out in no fixed order, so all its packs are open from the start.
#pragma once

#include <array>
#include <map>
#include <set>

#include "master/scheduler/shards.hpp"
#include "master/scheduler/snapshot.hpp"

namespace traygrid::scheduler {

using Seconds = std::chrono::duration<double>;

struct Pack {
  PackRecord record;
  std::vector<AttemptId> attempts;           // The open ones, oldest first.
  std::map<WorkerId, AttemptId> no_room_on;  // The last attempt that each of these disks could not hold.
  int evictions = 0;                         // Runs that were handed back unfinished.
  int costly_preemptions = 0;                // Those of them that lost a long run to another user.
  Time outlasted{};                          // The longest run that a pilot has had to give up.
};

// How much of the grid a job has. Whoever has less comes first, and then whoever has waited longer.
struct Usage {
  int cpus = 0;
  AttemptId last_lease;

  auto operator<=>(const Usage&) const = default;
};

// What the job's finished packs have shown.
struct Pace {
  // What one worker has done of a round whose packs have sizes.
  struct Tally {
    double size = 0;
    Seconds spent{};  // This counts each of its cores, or GPUs.
  };

  std::array<std::map<WorkerId, Tally>, 2> tallies;
  // A pack of size 1 in this round takes so long at speed 1, on cores alone and with a GPU. They are unknown
  // until one has ended.
  std::array<std::optional<Seconds>, 2> work;
  std::array<std::optional<Seconds>, 2> dealt_work;  // These are from the last round whose packs had sizes.
  double size = 1;                                   // The last pack had this size,
  std::uint64_t result_bytes = 0;                    // and returned so much.
  // Recent packs have spent about so long on each.
  Seconds moving{};
  Seconds computing{};
};

class Job {
 public:
  explicit Job(Terms terms);
  explicit Job(const Snapshot::Job& stored);

  bool paused = false;
  std::optional<JobId> blocked_by;  // One of those that it comes after.
  // Its last plan waits for input, so its next plan step is not offered yet.
  bool waits_for_input = false;
  // Something has come that its latest plan step may not have been told of. This is not stored, so a job that
  // is read from the store is taken to have news, and plans once more.
  bool has_news = true;
  Usage usage;
  int live_attempts = 0;  // Of its packs: queued, running, frozen or uploading.
  Shards shards;
  Pace pace;
  Time outlasted{};  // The most of any pack of this round.

  JobId id() const { return terms_.id; }
  // With the memory that the round's plan asks for.
  const Terms& terms() const { return terms_; }
  JobRecord record() const;
  // The same, for the store, which must then be given it.
  JobRecord take_record();
  const PackCounts& counts() const { return counts_; }
  int round() const { return round_; }
  bool is_active() const { return !paused && !blocked_by && !waits_for_input && !terms_.awaited_child; }
  bool is_planning() const { return planning_; }
  bool is_round_over() const { return !next_fresh_ && open_.empty(); }
  bool is_planners_turn() const { return planning_ && terms_.execution.planning == Planning::on_master; }
  // The planner is the master's own, and is trusted.
  int replicas() const { return is_planners_turn() ? 1 : terms_.replicas; }

  // The packs that want a worker: open ones, and then those from the cursor on.
  std::int64_t offered() const { return (next_fresh() ? fresh_ : 0) + std::ssize(offered_again_); }
  const std::set<std::int64_t>& offered_again() const { return offered_again_; }
  // Nothing while the pack at the cursor waits for another job's.
  std::optional<std::int64_t> next_fresh() const {
    return next_fresh_ && awaits_input(*next_fresh_) ? std::nullopt : next_fresh_;
  }
  std::optional<std::int64_t> cursor() const { return next_fresh_; }
  std::int64_t unopened() const { return fresh_; }
  // The packs whose replicas want comparing.
  const std::set<std::int64_t>& disputed() const { return disputed_; }

  bool awaits_input(std::int64_t index) const;
  // The pack at the cursor, if it waits for another job's while later ones may not.
  std::optional<std::int64_t> pack_to_pass_over() const;
  void note_result_of(const PackId& upstream_pack);

  void set_priority(int priority) { terms_.priority = priority; }
  void begin_planning();
  void begin_round(const RoundRecord& round);
  // They follow the last pack of a round that counts from 1.
  void add_packs(std::int64_t count);
  void end(JobState state) { ending_ = state; }

  // An open pack, or the next fresh one, which this opens.
  Pack& pack(std::int64_t index);
  const std::map<std::int64_t, Pack>& open_packs() const { return open_; }
  // True if the pack wants someone that it did not want before.
  bool set_wants(const Pack& pack, bool worker, bool comparison);
  void set_state(Pack& pack, PackState state);
  void forget(const Pack& pack);

 private:
  void count(PackState state, std::int64_t change);

  Terms terms_;
  std::uint64_t asked_memory_bytes_;
  int round_ = 0;
  bool planning_ = false;
  std::optional<JobState> ending_;
  std::optional<std::tuple<JobState, int, int, bool>> last_recorded_;  // All that is stored but the counts.
  PackCounts counts_;
  IndexSet indices_;
  std::optional<std::int64_t> next_fresh_;
  std::int64_t fresh_ = 0;
  std::map<std::int64_t, Pack> open_;
  std::set<std::int64_t> offered_again_;
  std::set<std::int64_t> disputed_;
};

}  // namespace traygrid::scheduler
