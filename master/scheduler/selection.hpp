// Which packs a worker may take, and whose turn it is.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

struct Pick {
  const Job* job = nullptr;
  std::int64_t index = 0;
};

// Whether the plan has named this worker for the pack. Its GPU may take what was meant for its cores.
bool is_dealt_to(const Worker& worker, bool on_gpu, const Job& job, std::int64_t index);

class Selection {
 public:
  Selection(const Book& book, const Roster& roster) : book_(book), roster_(roster) {}

  // The unfinished job that the worker is reserved for, if any.
  const Job* reservation_of(const Worker& worker) const;
  // Whether the worker takes the job's packs at all, given room.
  bool serves(const Worker& worker, const Job& job) const;
  // Whether a machine that serves the job has neither failed this pack nor voted on it.
  bool has_untried_worker(const Job& job, const PackRecord& pack, std::optional<WorkerId> except = {}) const;
  // Whether the worker has no part in this open pack yet, and is not one that it should avoid. Among
  // replicas, any worker on its machine counts as itself.
  bool may_take(const Worker& worker, const Job& job, const Pack& pack) const;
  // The offered pack with the lowest index that the worker may take. Those that found no room on its disk
  // come last, and in turn. In a round with shards its own come first, and those of others only once it has
  // waited.
  std::optional<std::int64_t> next_pack(const Worker& worker, const Job& job, bool on_gpu = true) const;
  // Whether the pack is meant for others that serve the job: other workers, or this one's GPU.
  bool belongs_elsewhere(const Worker& worker, bool on_gpu, const Job& job, std::int64_t index) const;
  // Whether the worker has idled long enough to take such a pack. The more it must fetch, the longer that is.
  // It need not wait for a worker that would still be busy with another pack by then.
  bool has_waited(const Worker& worker, const Job& job, std::int64_t index) const;

  // A pack from each line of jobs that the worker serves: by priority, then by the users' turns, and among a
  // user's lines for the job that has least. It looks at no further users once it has `enough`.
  std::vector<Pick> picks(const Worker& worker, std::size_t enough) const;

 private:
  // Whether the worker takes packs of the job's line.
  bool suits(const Worker& worker, const Job& job) const;
  bool is_kept_from(const Worker& worker, const Job& job) const;
  std::optional<std::int64_t> next_by_shard(const Worker& worker, const Job& job, bool on_gpu) const;
  bool has_sounder_worker(const Job& job) const;
  bool has_always_on_worker(const Job& job, const Pack& pack) const;

  const Book& book_;
  const Roster& roster_;
};

}  // namespace traygrid::scheduler
