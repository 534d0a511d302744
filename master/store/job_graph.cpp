#include "master/store/job_graph.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "common/protocol/output_of.hpp"

namespace traygrid::store {
namespace {

constexpr std::size_t max_links_each_way = 2000;

// Each gives the links of job ?1 in one direction, with the job at their other end, the newest first.
constexpr const char* links_to_sources =
    "SELECT source, job, kind, id, name, app, state FROM job_links CROSS JOIN jobs ON id = source"
    "  WHERE job = ?1 AND (?2 IS NULL OR owner = ?2)"
    "    AND NOT EXISTS (SELECT 1 FROM deletions d WHERE d.job = id) ORDER BY source DESC LIMIT ?3";
constexpr const char* links_to_followers =
    "SELECT source, job, kind, id, name, app, state FROM job_links CROSS JOIN jobs ON id = job"
    "  WHERE source = ?1 AND (?2 IS NULL OR owner = ?2)"
    "    AND NOT EXISTS (SELECT 1 FROM deletions d WHERE d.job = id) ORDER BY job DESC LIMIT ?3";

// The nearest jobs come first, so it is the farthest that a large graph leaves out.
void follow_links(Database& database, const char* sql, JobId start, const std::optional<std::string>& owner,
                  JobGraph& graph) {
  std::set<JobId> reached;
  std::size_t room = max_links_each_way;
  for (std::deque<JobId> queue{start}; !queue.empty(); queue.pop_front()) {
    for (Rows rows = database.query(sql, queue.front(), owner, room + 1); rows.next(); --room) {
      if (room == 0) {
        graph.truncated = true;
        return;
      }
      JobLink& link = graph.links.emplace_back();
      GraphedJob job;
      rows.into(link.source, link.job, link.kind, job.id, job.name, job.app, job.state);
      if (!reached.insert(job.id).second) continue;
      queue.push_back(job.id);
      graph.jobs.push_back(std::move(job));
    }
  }
}

}  // namespace

void add_link(Database& database, const JobLink& link) {
  database.run("INSERT INTO job_links VALUES (?, ?, ?) ON CONFLICT DO NOTHING", link.job, link.source,
               link.kind);
}

void add_links(Database& database, JobId id, const Submission& job) {
  for (const std::string& input : job.job_inputs)
    add_link(database, {OutputOf::parse(input).value().job, id, JobLink::Kind::input});
  for (const JobId earlier : job.after) add_link(database, {earlier, id, JobLink::Kind::after});
}

JobGraph graph_around(Database& database, JobId id, const std::optional<std::string>& owner) {
  JobGraph graph{database.query("SELECT id, name, app, state FROM jobs WHERE id = ?", id)
                     .all(&GraphedJob::id, &GraphedJob::name, &GraphedJob::app, &GraphedJob::state)};
  follow_links(database, links_to_sources, id, owner, graph);
  follow_links(database, links_to_followers, id, owner, graph);
  std::ranges::sort(graph.jobs, {}, &GraphedJob::id);
  return graph;
}

}  // namespace traygrid::store
