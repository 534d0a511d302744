// Whom a round's packs are meant for, and which workers hold the job's shards. It is kept in memory alone.
#pragma once

#include <map>
#include <span>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class Shards {
 public:
  // The longest that a worker idles before it takes a pack that is meant for another, beside fetching it.
  static constexpr Time patience = std::chrono::seconds(3);
  // Each lease looks through all packs of the round, so a larger one goes out in the order of its indices.
  static constexpr std::size_t most_packs = 4096;

  // `packs` has an entry for each pack of the round, from index 1.
  void begin_round(const std::vector<PlannedPack>& packs, std::uint64_t expected_bytes, Time now);
  void end_round();
  bool in_this_round() const { return !packs_.empty(); }
  void note_result(std::int64_t index, WorkerId worker, int replicas, Time runtime, Time now);

  // The pack is meant for the worker that its plan names. Otherwise its homes are those that had last read
  // its first shard when the round began: one for each replica.
  std::span<const WorkerId> homes_of(std::int64_t index) const;
  // Gives nothing for a pack whose plan did not deal it.
  const Dealing* dealing_of(std::int64_t index) const;
  std::size_t workers_dealt_to() const;
  // Gives the worker that last read each shard, or 0.
  std::vector<std::int64_t> holders() const;

  std::uint64_t bytes_to_fetch(std::int64_t index, WorkerId worker) const;
  // Says since when the worker may help others: a little after the last result for a pack of its own.
  Time helps_from(WorkerId worker) const;
  // Says when a further pack may begin beside so many. If the results outweigh the inputs, the way back to
  // the master is the limit, and would idle for long if all workers fetched their first packs at once. So
  // they begin in turn, until the first result has come.
  Time turn_after(int live_packs, double link_bytes_per_second) const;

 private:
  struct Member {
    PlannedPack planned;
    std::vector<WorkerId> homes;
  };

  std::map<int, std::vector<WorkerId>> holders_;  // The latest comes last.
  std::map<std::int64_t, Member> packs_;
  std::uint64_t mean_bytes_ = 0;
  bool begins_in_turn_ = false;
  Time round_began_{};
  std::map<WorkerId, Time> helps_from_;
};

}  // namespace traygrid::scheduler
