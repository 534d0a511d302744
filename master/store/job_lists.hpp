// Finds jobs by owner, state and text.
#pragma once

#include "common/protocol/status.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

BOOST_DEFINE_ENUM_CLASS(JobOrder, newest, oldest)

struct JobQuery {
  std::optional<std::string> owner;
  std::optional<JobState> state;
  std::string search;  // Part of a job's name, app or owner, in any case of the letters A to Z; or its id.
  std::optional<std::string> name;  // All of a job's name, or a shell's pattern for it.
  JobOrder order = JobOrder::newest;
  std::optional<JobId> after;  // In that order.
  std::size_t limit = 1;
};

// Leaves out deleted jobs. The work for one page is bounded, so it may be short and still have a next.
Page<JobStatus> list_jobs(Database& database, const JobQuery& query);

}  // namespace traygrid::store
