#include "master/store/renewals.hpp"

#include <algorithm>

#include "common/protocol/execution.hpp"
#include "master/store/accounts.hpp"
#include "master/store/audit.hpp"
#include "master/store/checks.hpp"
#include "master/store/checksums.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/reopening.hpp"

namespace traygrid::store {

// A plug-in's job carries its own version.
bool renew_if_outdated(Database& database, JobId job) {
  if (is_still_damaged(database, {DamagedRecord::Kind::brief, job})) return false;
  JobBrief brief = load_brief(database, job);
  if (execution_of(brief).has_users_code) return false;
  const std::vector<AppDescription> apps = load_apps(database);
  const auto app = std::ranges::find(apps, brief.app, &AppDescription::name);
  if (app == apps.end() || app->version <= brief.app_version) return false;
  try {
    brief.params = complete_params(*app, std::move(brief.params));
  } catch (const Error&) {
    return false;
  }

  brief.app_version = app->version;
  const CheckedJson record(brief);
  database.run("UPDATE briefs SET brief = ?, checksum = ? WHERE job = ?", record.text, record.checksum, job);
  drop_checks_of(database, job);
  restart_job(database, progress_of(database, job), load_plan(database, job).value_or(PlanOutput{}).outputs);
  audit(database, {master_actor, "restart", fmt::format("job {}", job),
                   fmt::format("with version {} of {}", app->version, app->name)});
  return true;
}

std::vector<JobId> renew_outdated_jobs(Database& database) {
  auto jobs = database.all<JobId>(
      "SELECT id FROM jobs INDEXED BY jobs_by_state WHERE state IN ('waiting', 'running', 'paused')");
  std::erase_if(jobs, [&](JobId job) {
    return !find_job(database, job).value().has_outputs || !renew_if_outdated(database, job);
  });
  return jobs;
}

}  // namespace traygrid::store
