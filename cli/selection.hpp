// The jobs that `jobs`, `wait`, `cancel` and `delete` are about.
#pragma once

#include "cli/session.hpp"

namespace traygrid::cli {

// A job must meet all that is given.
struct JobSelection {
  std::vector<std::int64_t> ids;
  std::vector<std::string> states;
  std::optional<std::string> name;
  std::optional<std::string> user;

  bool has_filter() const { return !states.empty() || name || user; }
  bool is_one_job() const { return ids.size() == 1 && !has_filter(); }
};

// Gives them a page at a time. Throws, before the first, for an id that names no job.
void for_each_selected(Session& session, const JobSelection& selection,
                       const std::function<void(std::vector<JobStatus>&)>& take);

// For a command that acts on them, oldest first. Other people's jobs count only if an id or `user` names
// them.
std::vector<JobStatus> jobs_to_act_on(Session& session, const JobSelection& selection);

}  // namespace traygrid::cli
