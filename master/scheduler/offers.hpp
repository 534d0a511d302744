// The jobs that want a worker, in the order in which a worker looks through them: by priority, and then by
// their owners' turns.
//
// Jobs of one priority and owner that need the same of a worker, and about as much memory, form a line,
// oldest first. A worker that cannot run the first of a line skips the whole line, so the cost of a lease
// does not grow with the number of jobs that wait.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "master/scheduler/fair_shares.hpp"

namespace traygrid::scheduler {

class Offers {
 public:
  using WantsNext = std::function<bool(JobId)>;

  bool empty() const { return by_job_.empty(); }
  bool contains(JobId job) const { return by_job_.contains(job); }
  bool has_jobs_of(const std::string& owner) const { return owners_.contains(owner); }

  // One of the highest priority. There must be one.
  JobId first() const { return *queues_.begin()->second.begin()->second.by_age.begin(); }

  // Shows `wants_next` the jobs of each line in turn, until it returns false for that line. Of the jobs that
  // need more than `memory_bytes` it is shown one at most, the last of its line. After each owner's lines,
  // `has_enough` may end the search.
  void look_through(std::uint64_t memory_bytes, const WantsNext& wants_next,
                    const std::function<bool()>& has_enough = {}) const;
  void look_through_jobs_of(const std::string& owner, const WantsNext& wants_next) const;

  // False if the job is here already. To move a job whose terms have changed, remove it first.
  bool add(const Terms& job, const Turn& owners_turn = {});
  void remove(JobId job);
  void set_turn(const std::string& owner, const Turn& turn);

 private:
  struct Line {
    std::set<JobId> by_age;
    std::set<std::pair<std::uint64_t, JobId>> by_memory;
  };
  using Lines = std::map<std::string, Line>;  // By what their jobs have in common.
  // Each has the lines of one owner at one priority, under the negated priority, the turn and the owner.
  using Queues = std::map<std::tuple<int, Turn, std::string>, Lines>;
  using Owners = std::map<std::string, std::map<int, Queues::iterator, std::greater<>>>;  // Then by priority.

  struct Place {
    Owners::iterator owner;
    int priority = 0;
    Lines::iterator line;
    std::uint64_t memory_bytes = 0;
  };

  void look_through(const Line& line, std::uint64_t memory_bytes, const WantsNext& wants_next) const;

  Queues queues_;
  Owners owners_;
  std::map<JobId, Place> by_job_;
};

}  // namespace traygrid::scheduler
