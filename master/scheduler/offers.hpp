// The jobs that want a worker, in the order in which a worker looks through them.
//
// Jobs of one priority and owner that need the same of a worker, and about as much memory, form a line,
// oldest first. A worker that cannot run the first of a line skips the whole line, so the cost of a lease
// does not grow with the number of jobs that wait.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class Offers {
 public:
  bool empty() const { return lines_.empty(); }
  bool contains(JobId job) const { return by_job_.contains(job); }

  // One of the highest priority. There must be one.
  JobId first() const { return *lines_.begin()->second.by_age.begin(); }

  // Shows `wants_next` the jobs of each line in turn, until it returns false for that line. Of the jobs that
  // need more than `memory_bytes` it is shown one at most, the last of its line.
  void look_through(std::uint64_t memory_bytes, const std::function<bool(JobId)>& wants_next) const;

  // False if the job is here already. To move a job whose terms have changed, remove it first.
  bool add(const Terms& job);
  void remove(JobId job);

 private:
  struct Line {
    std::set<JobId> by_age;
    std::set<std::pair<std::uint64_t, JobId>> by_memory;
  };
  using Lines = std::map<std::pair<int, std::string>, Line>;  // By negated priority, and all else in common.

  struct Place {
    Lines::iterator line;
    std::uint64_t memory_bytes = 0;
  };

  void look_through(const Line& line, std::uint64_t memory_bytes,
                    const std::function<bool(JobId)>& wants_next) const;

  Lines lines_;
  std::map<JobId, Place> by_job_;
};

}  // namespace traygrid::scheduler
