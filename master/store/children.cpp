#include "master/store/children.hpp"

#include <algorithm>
#include <set>

#include "common/protocol/execution.hpp"
#include "common/protocol/output_of.hpp"
#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/job_graph.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/ledger.hpp"
#include "master/store/plans.hpp"

namespace traygrid::store {
namespace {

// A plan may come from any worker, so it chooses only a built-in app, its options, and files that the parent
// has. All that grants a right is the parent's.
NewJob child_as_ordered(Database& database, const JobStatus& parent, ChildOrder order) {
  const JobBrief brief = load_brief(database, parent.id);
  if (execution_of(brief).has_users_code) throw bad_input("only a built-in app can start a job");
  if (parent.parent) throw bad_input("it was itself started by job {}", *parent.parent);
  const auto app = database.one<AppDescription>("SELECT description FROM apps WHERE name = ?", order.app);
  if (!app) throw bad_input("this grid has no such built-in app");

  NewJob child{
      .submission = {brief}, .app_version = app->version, .owner = parent.owner, .parent = parent.id};
  Submission& job = child.submission;
  job.app = app->name;
  job.name = fmt::format("{} for job {}", app->name, parent.id);
  job.params = complete_params(*app, std::move(order.params));
  job.priority = parent.priority;
  job.after.clear();
  job.feed.reset();
  std::set<std::string_view> given;
  for (const File& file : order.inputs) given.insert(file.name);
  std::erase_if(job.inputs, [&](const File& file) { return given.contains(file.name); });
  job.inputs.insert(job.inputs.end(), order.inputs.begin(), order.inputs.end());
  check_submission(job);
  return child;
}

}  // namespace

Family family_of(Database& database, JobId job) {
  return database.query("SELECT parent, children, awaited_child FROM jobs WHERE id = ?", job)
      .first(&Family::parent, &Family::children, &Family::awaited_child)
      .value_or(Family());
}

std::optional<JobId> awaiting_parent(Database& database, JobId job) {
  return database.one<JobId>(
      "SELECT id FROM jobs WHERE id = (SELECT own.parent FROM jobs own WHERE own.id = ?1) AND awaited_child "
      "= ?1",
      job);
}

std::optional<JobId> add_child(Database& database, JobId parent) {
  std::optional<ChildOrder> order = load_plan(database, parent).value_or(PlanOutput{}).child;
  if (!order) return std::nullopt;
  JobStatus status = find_job(database, parent).value();
  const NewJob job = child_as_ordered(database, status, std::move(*order));
  const JobId child = add_job(database, job).id;
  audit(database, {job.owner, "submit", fmt::format("job {}", child), job.submission.name});
  const JobState state = status.state == JobState::paused ? JobState::paused : JobState::waiting;
  database.run("UPDATE jobs SET parent = ?, state = ? WHERE id = ?", parent, state, child);

  add_link(database, {parent, child, JobLink::Kind::parent});
  const auto is_done = [&](JobId earlier) { return state_of(database, earlier) == JobState::done; };
  const auto before = std::find_if(status.children.rbegin(), status.children.rend(), is_done);
  if (before != status.children.rend()) add_link(database, {*before, child, JobLink::Kind::input});
  status.children.push_back(child);
  database.run("UPDATE jobs SET children = ?, awaited_child = ? WHERE id = ?", status.children, child,
               parent);
  return child;
}

void take_child_results(Database& database, JobId parent, JobId child) {
  const JobStatus status = find_job(database, child).value();
  ChildReport report{
      .folder = OutputOf{child}.folder(), .figures = status.figures, .warnings = status.warnings};
  std::vector<File> outputs = load_plan(database, child).value().outputs;
  for (File& output : outputs) {
    report.outputs.push_back(output.name);
    output.name.insert(0, report.folder + '/');
  }
  claim_made_files(database, parent, outputs);
  add_child_report(database, parent, std::move(report), outputs);
  database.run("UPDATE jobs SET awaited_child = NULL WHERE id = ?", parent);
}

void disown_child(Database& database, JobId job) {
  const std::optional<JobId> parent = family_of(database, job).parent;
  if (!parent) return;
  std::vector<JobId> children = family_of(database, *parent).children;
  std::erase(children, job);
  database.run("UPDATE jobs SET children = ? WHERE id = ?", children, *parent);
}

}  // namespace traygrid::store
