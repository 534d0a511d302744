#include "master/store/repairs.hpp"

#include <algorithm>

#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checkpoints.hpp"
#include "master/store/job_inputs.hpp"
#include "master/store/leases.hpp"
#include "master/store/reopening.hpp"
#include "master/store/retention.hpp"

namespace traygrid::store {
namespace {

using Kind = DamagedRecord::Kind;

class Repairer {
 public:
  explicit Repairer(Database& database) : database_(database) {}

  Repairs repairs;

  void mark_lost(const std::string& sha256) {
    database_.run("UPDATE blobs SET lost = 1 WHERE sha256 = ? AND lost = 0", sha256);
    if (database_.changed_rows() == 0) return;
    repairs.has_new_losses = true;
    const std::string note = fmt::format("blob {} is damaged or missing in the master's storage", sha256);
    audit(database_, {master_actor, "damage", "grid", note});
    repairs.notes.push_back(note);
  }

  void repair_blob(const std::string& sha256) {
    for (const PackId& pack :
         database_.all<PackId>("SELECT job, 1, idx FROM checkpoint_blobs WHERE sha256 = ?", sha256))
      drop(pack, fmt::format("the checkpoint of pack {} of job {} is damaged", pack.index, pack.job));
    for (const JobId job :
         database_.all<JobId>("SELECT job FROM job_blobs WHERE sha256 = ? AND for_all_packs = 0", sha256)) {
      if (!is_deleted(database_, job)) remake(job, sha256);
    }
  }

  void repair_record(const DamagedRecord& record) {
    if (is_deleted(database_, record.job) || !is_still_damaged(database_, record)) return;
    const std::string what = record.description();
    const JobProgress job = progress_of(database_, record.job);
    switch (record.kind) {
      case Kind::checkpoint: return drop(record.pack(), what);
      case Kind::vote: return vote_again(record.pack(), what);
      case Kind::result: return replace_result(record.pack(), what);
      case Kind::plan: return begin_again(job, {}, what);
      case Kind::instructions:
        if (job.is_planned) return begin_again(job, sound_outputs(job.id), what);
        break;
      case Kind::brief:
      case Kind::piece:
      case Kind::table: break;
    }
    if (has_ended(job.state)) return;
    repairs.doomed_jobs.emplace(job.id, fatal_error_of(record));
    note(job.id, what, "the job fails");
  }

 private:
  void note(JobId job, const std::string& what, std::string_view consequence) {
    repairs.notes.push_back(fmt::format("{}, so {}", what, consequence));
    repairs.changed_jobs.insert(job);
    audit(database_, {master_actor, "repair", fmt::format("job {}", job), repairs.notes.back()});
  }

  void drop(const PackId& pack, const std::string& what) {
    drop_checkpoint(database_, pack.job, pack.index);
    note(pack.job, what, "the pack starts from the beginning");
  }

  void vote_again(const PackId& pack, const std::string& what) {
    forget_votes(database_, pack);
    note(pack.job, what, "all are computed again");
  }

  void replace_result(const PackId& pack, const std::string& what) {
    const JobProgress job = progress_of(database_, pack.job);
    if (!job.needs_result_of(database_, pack)) {
      drop_products(database_, pack);
      note(job.id, what, "it is dropped");
    } else if (job.is_planned && job.state == JobState::failed) {
      begin_again(job, sound_outputs(job.id), what);
    } else {
      const bool runs = reopen_pack(database_, job, pack);
      note(job.id, what, runs ? "it is computed again" : "it is dropped");
    }
  }

  void begin_again(const JobProgress& job, std::vector<File> outputs, const std::string& what) {
    restart_job(database_, job, std::move(outputs));
    if (job.state == JobState::cancelled) {
      database_.run("UPDATE jobs SET error = ? WHERE id = ?", what, job.id);
      note(job.id, what, "it is dropped");
    } else {
      note(job.id, what, "the job is computed again from its inputs");
    }
  }

  std::vector<File> sound_outputs(JobId job) {
    if (is_still_damaged(database_, {Kind::plan, job})) return {};
    std::vector<File> outputs = load_plan(database_, job).value_or(PlanOutput{}).outputs;
    std::erase_if(outputs, [&](const File& file) {
      return std::ranges::any_of(file.parts,
                                 [&](const Part& part) { return is_lost(database_, part.sha256); });
    });
    return outputs;
  }

  bool has_lost_a_source(JobId job) {
    return std::ranges::any_of(load_job_inputs(database_, job),
                               [&](const JobInput& input) { return has_gone(database_, input.source.job); });
  }

  bool lacks_an_input(const PackId& pack, bool is_planned) {
    return has_lost_a_source(pack.job) ||
           database_.has_rows(
               "SELECT 1 FROM blobs INDEXED BY lost_blobs WHERE lost = 1 AND ("
               "  EXISTS (SELECT 1 FROM job_blobs"
               "          WHERE job = ?1 AND job_blobs.sha256 = blobs.sha256 AND for_all_packs = 1) OR"
               "  (?4 = 0 AND EXISTS (SELECT 1 FROM pack_blobs"
               "                      WHERE (job, round, idx, pack_blobs.sha256) = (?1, ?2, ?3, "
               "blobs.sha256))))"
               "  LIMIT 1",
               pack, is_planned);
  }

  // No index leads from a blob to the records that name it, for that would tax every result. They are
  // searched.
  void remake(JobId id, const std::string& sha256) {
    const JobProgress job = progress_of(database_, id);
    const std::string pattern = '%' + sha256 + '%';
    if (job.is_planned && (job.state == JobState::cancelled || lacks_an_input({id}, true))) return;
    if (job.is_planned && is_named_by_plan(id, pattern))
      return begin_again(job, sound_outputs(id), fmt::format("a file that job {} has made is damaged", id));

    for (const PackId& pack : database_.all<PackId>(
             "SELECT DISTINCT job, round, idx FROM votes WHERE job = ? AND result LIKE ?", id, pattern))
      vote_again(pack, DamagedRecord{Kind::vote, id, pack.round, pack.index}.description());
    for (const PackId& pack : database_.all<PackId>(
             "SELECT job, round, idx FROM packs WHERE job = ? AND state = 'done' AND products LIKE ?", id,
             pattern)) {
      // The sound files of a result that cannot be made again are worth keeping.
      const JobProgress now = progress_of(database_, id);
      if (now.needs_result_of(database_, pack) && (job.is_planned || now.can_run_again()) &&
          !lacks_an_input(pack, job.is_planned))
        replace_result(pack, DamagedRecord{Kind::result, id, pack.round, pack.index}.description());
    }
  }

  bool is_named_by_plan(JobId job, const std::string& pattern) {
    return database_.has_rows(
        "SELECT 1 FROM plans WHERE job = ?1 AND plan LIKE ?2"
        "  UNION ALL SELECT 1 FROM pack_data WHERE job = ?1 AND data LIKE ?2 LIMIT 1",
        job, pattern);
  }

  Database& database_;
};

}  // namespace

std::string fatal_error_of(const DamagedRecord& record) {
  return record.description() + " on the master: submit the job again";
}

// All losses are marked first, so that nothing is begun again that lacks an input.
Repairs repair(Database& database, const Damage& damage) {
  Repairer repairer(database);
  for (const std::string& sha256 : damage.lost_blobs) repairer.mark_lost(sha256);
  for (const std::string& sha256 : damage.lost_blobs) repairer.repair_blob(sha256);
  for (const DamagedRecord& record : damage.records) repairer.repair_record(record);
  return std::move(repairer.repairs);
}

}  // namespace traygrid::store
