// Which workers hold the data of a job's shards. It is kept in memory alone.
#pragma once

#include <map>
#include <span>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class Shards {
 public:
  // How long a worker idles before it takes a pack whose data another holds.
  static constexpr Time patience = std::chrono::seconds(3);
  // Each lease looks through all packs of the round, so a larger one goes out in the order of its indices.
  static constexpr std::size_t most_packs = 4096;

  // `shards` has an entry for each pack of the round, from index 1.
  void begin_round(const std::vector<std::optional<int>>& shards, Time now);
  void end_round() { packs_.clear(); }
  bool in_this_round() const { return !packs_.empty(); }
  void note_result(std::int64_t index, WorkerId worker, int replicas, Time now);

  // The workers that had last computed the pack's shard when the round began: one for each replica.
  std::span<const WorkerId> homes_of(std::int64_t index) const;
  // Whether the worker has been without packs of its own shards for as long as `patience`.
  bool has_waited(WorkerId worker, Time now) const;

 private:
  struct Member {
    int shard = 0;
    std::vector<WorkerId> homes;
  };

  std::map<int, std::vector<WorkerId>> homes_;  // The latest comes last.
  std::map<std::int64_t, Member> packs_;
  Time round_began_{};
  std::map<WorkerId, Time> last_own_result_;
};

}  // namespace traygrid::scheduler
