#include "cli/selection.hpp"

#include <algorithm>
#include <set>

#include "cli/terminal/output.hpp"
#include "common/text/quantities.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::cli {

void for_each_selected(Session& session, const JobSelection& selection,
                       const std::function<void(std::vector<JobStatus>&)>& take) {
  const std::set ids(selection.ids.begin(), selection.ids.end());
  std::vector<JobStatus> named;
  named.reserve(ids.size());
  for (const std::int64_t id : ids) named.push_back(session.get<JobStatus>(job_route({id})));
  if (!ids.empty() && !selection.has_filter()) return take(named);

  std::string target = "/jobs?order=newest";
  if (selection.states.size() == 1) target += "&state=" + selection.states.front();
  if (selection.name) target += "&name=" + percent_encoded(*selection.name);
  if (selection.user) target += "&user=" + percent_encoded(*selection.user);
  session.for_each_page<JobStatus>(target, [&](std::vector<JobStatus>& jobs) {
    std::erase_if(jobs, [&](const JobStatus& job) {
      return (!ids.empty() && !ids.contains(job.id.value)) ||
             (!selection.states.empty() && std::ranges::count(selection.states, name_of(job.state)) == 0);
    });
    take(jobs);
  });
}

std::vector<JobStatus> jobs_to_act_on(Session& session, const JobSelection& selection) {
  if (selection.ids.empty() && !selection.has_filter())
    throw bad_input(
        "name the jobs by their numbers, or with --state, --name or --user; 'traygrid jobs' lists them");
  std::vector<JobStatus> jobs;
  for_each_selected(session, selection,
                    [&](std::vector<JobStatus>& page) { std::ranges::move(page, std::back_inserter(jobs)); });
  if (selection.ids.empty() && !selection.user) {
    const std::string own = session.get<GridStatus>("/grid").name;
    const auto others = static_cast<std::int64_t>(
        std::erase_if(jobs, [&](const JobStatus& job) { return job.owner != own; }));
    if (others > 0) say("Leaving out {} of other users; --user NAME selects theirs", counted(others, "job"));
  }
  if (selection.ids.empty()) {
    std::set<JobId> children;  // What is done to a job covers its steps.
    for (const JobStatus& job : jobs) children.insert(job.children.begin(), job.children.end());
    std::erase_if(jobs, [&](const JobStatus& job) { return children.contains(job.id); });
  }
  if (jobs.empty()) say_line("No job matches");
  std::ranges::sort(jobs, {}, &JobStatus::id);
  return jobs;
}

}  // namespace traygrid::cli
