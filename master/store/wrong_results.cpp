#include "master/store/wrong_results.hpp"

#include <algorithm>

#include "common/protocol/execution.hpp"
#include "common/protocol/warnings_part.hpp"
#include "master/store/audit.hpp"
#include "master/store/checkpoints.hpp"
#include "master/store/checks.hpp"
#include "master/store/children.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/reopening.hpp"
#include "master/store/submissions.hpp"

namespace traygrid::store {
namespace {

class Reviser {
 public:
  Reviser(Database& database, const scheduler::WrongMachine& machine)
      : database_(database), machine_(machine) {}

  Repairs revise() && {
    repairs_.notes.push_back(machine_.fault + ", so its machine is benched until an admin enables it");
    audit(database_, {master_actor, "bench", fmt::format("worker {}", machine_.name), machine_.fault});
    for (const JobId job : touched_jobs()) revise_job(job);
    warn_families();
    warn_consumers();
    return std::move(repairs_);
  }

 private:
  // No index leads from a worker to its packs, for that would tax every result. They are searched.
  std::set<JobId> touched_jobs() {
    std::set<JobId> jobs;
    for (const WorkerId worker : machine_.workers) {
      for (const JobId job : database_.all<JobId>(
               "SELECT id FROM jobs WHERE id NOT IN (SELECT job FROM deletions) AND EXISTS"
               "  (SELECT 1 FROM packs WHERE job = jobs.id AND worker = ? AND state = 'done')",
               worker))
        jobs.insert(job);
    }
    return jobs;
  }

  std::vector<PackId> packs_of(JobId job) {
    std::vector<PackId> packs;
    for (const WorkerId worker : machine_.workers) {
      std::ranges::copy(
          database_.all<PackId>(
              "SELECT job, round, idx FROM packs WHERE job = ? AND worker = ? AND state = 'done'", job,
              worker),
          std::back_inserter(packs));
    }
    return packs;
  }

  void revise_job(JobId id) {
    if (is_still_damaged(database_, {DamagedRecord::Kind::brief, id})) return;
    const JobBrief brief = load_brief(database_, id);
    if (brief.replicas > 1) return;
    const JobProgress job = progress_of(database_, id);
    if (has_ended(job.state) || !job.can_run_again() || execution_of(brief).takes_turns) {
      return warn(
          id, fmt::format("the worker {} computed a part of this job, and has since been shown to give wrong "
                          "results: run the job again",
                          machine_.name));
    }

    const std::vector<PackId> packs = packs_of(id);
    if (std::ranges::all_of(packs,
                            [&](const PackId& pack) { return job.needs_result_of(database_, pack); })) {
      for (const PackId& pack : packs) reopen(pack);
      note(id,
           fmt::format("the packs that {} has computed for job {} are computed again", machine_.name, id));
    } else {
      drop_checks_of(database_, id);
      restart_job(database_, job, {});
      note(id, fmt::format("job {} has built on results of {}, so it is computed again from its inputs", id,
                           machine_.name));
    }
    recomputed_.insert(id);
  }

  void reopen(const PackId& pack) {
    reopen_pack(database_, progress_of(database_, pack.job), pack);
    drop_checkpoint(database_, pack.job, pack.index);
    database_.run(
        "UPDATE packs SET error = 'its worker was shown to give wrong results' WHERE job = ? AND round = ? "
        "AND idx = ?",
        pack);
  }

  // A child's results go into its parent, and into the children that follow it.
  void warn_families() {
    for (const JobId child : std::set(warned_)) {
      const std::optional<JobId> parent = family_of(database_, child).parent;
      if (!parent) continue;
      std::vector<JobId> takers = family_of(database_, *parent).children;
      std::erase_if(takers, [&](JobId sibling) { return sibling <= child; });
      takers.push_back(*parent);
      for (const JobId job : takers) warn_of_source(job, child);
    }
  }

  // A job takes results only from earlier ones, so one pass in their order reaches all. One that has yet to
  // begin will get what is computed again.
  void warn_consumers() {
    for (const auto& [job, source] : list_takings(database_)) {
      const bool is_affected =
          warned_.contains(source) || (recomputed_.contains(source) &&
                                       database_.has_rows("SELECT 1 FROM packs WHERE job = ? LIMIT 1", job));
      if (is_affected) warn_of_source(job, source);
    }
  }

  void warn_of_source(JobId job, JobId source) {
    if (warned_.contains(job)) return;
    warn(job,
         fmt::format("this job has taken results of job {}, which may be wrong: the worker {} has since been "
                     "shown to give wrong results",
                     source, machine_.name));
  }

  void warn(JobId job, const std::string& text) {
    set_doubt(database_, job, fmt::format("worker {}", machine_.workers.front()), text);
    warned_.insert(job);
    repairs_.changed_jobs.insert(job);
    audit(database_, {master_actor, "warn", fmt::format("job {}", job), text});
  }

  void note(JobId job, const std::string& text) {
    repairs_.notes.push_back(text);
    repairs_.changed_jobs.insert(job);
    audit(database_, {master_actor, "repair", fmt::format("job {}", job), text});
  }

  Database& database_;
  const scheduler::WrongMachine& machine_;
  Repairs repairs_;
  std::set<JobId> warned_;
  std::set<JobId> recomputed_;
};

}  // namespace

Repairs take_back_results(Database& database, const scheduler::WrongMachine& machine) {
  return Reviser(database, machine).revise();
}

void set_doubt(Database& database, JobId job, const std::string& key,
               const std::optional<std::string>& text) {
  auto doubts = database.one<std::map<std::string, std::string>>("SELECT doubts FROM jobs WHERE id = ?", job);
  if (!doubts) return;
  text ? void((*doubts)[key] = *text) : void(doubts->erase(key));
  database.run("UPDATE jobs SET doubts = ? WHERE id = ?", *doubts, job);
}

std::vector<File> load_outputs(Database& database, JobId job) {
  PlanOutput plan = load_plan(database, job).value_or(PlanOutput{});
  const auto record = std::ranges::find(plan.outputs, "job.json", &File::name);
  const auto status = find_job(database, job);
  if (record == plan.outputs.end() || record->parts.empty() || !status) return plan.outputs;
  if (Part& last = record->parts.back(); last.data == inline_part(text_of_warnings(plan.warnings)).data)
    last = inline_part(text_of_warnings(status->warnings));
  return plan.outputs;
}

}  // namespace traygrid::store
