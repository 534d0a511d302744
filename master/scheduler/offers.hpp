// The jobs that want a worker, in the order in which a worker looks through them.
//
// Jobs of one priority and owner that need the same of a worker form a line, oldest first. A worker that
// cannot run the first of a line skips the whole line, so the cost of a lease does not grow with the number
// of jobs that wait.
#pragma once

#include <map>
#include <set>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class Offers {
 public:
  struct Place {
    int negated_priority = 0;
    std::string line;
    JobId job;

    auto operator<=>(const Place&) const = default;
  };
  using Iterator = std::set<Place>::const_iterator;

  bool empty() const { return places_.empty(); }
  bool contains(JobId job) const { return by_job_.contains(job); }
  Iterator begin() const { return places_.begin(); }
  Iterator end() const { return places_.end(); }
  Iterator next_line(Iterator place) const {
    return places_.upper_bound({place->negated_priority, place->line, {INT64_MAX}});
  }

  // False if the job is here already. To move a job whose terms have changed, remove it first.
  bool add(const Terms& job);
  void remove(JobId job);

 private:
  std::set<Place> places_;
  std::map<JobId, Iterator> by_job_;
};

}  // namespace traygrid::scheduler
