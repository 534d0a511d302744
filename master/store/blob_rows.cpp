#include "master/store/blob_rows.hpp"

#include <algorithm>
#include <set>

namespace traygrid::store {
namespace {

std::vector<Part> parts_in(Rows rows) { return rows.all(&Part::sha256, &Part::size); }

void claim(Database& database, JobId job, const std::vector<Part>& blobs, bool for_all_packs) {
  for (const Part& blob : blobs) {
    database.run("INSERT INTO job_blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", job, blob.sha256,
                 for_all_packs);
    database.run("INSERT INTO blob_owners SELECT ?, owner FROM jobs WHERE id = ? ON CONFLICT DO NOTHING",
                 blob.sha256, job);
  }
}

void add_pack_blobs(Database& database, const PackId& pack, const std::vector<Part>& blobs) {
  for (const Part& blob : blobs)
    database.run("INSERT INTO pack_blobs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", pack, blob.sha256);
}

// One for each blob: the others belong to submissions that are still on their way.
void use_up_promises(Database& database, JobId job) {
  database.run(
      "DELETE FROM promises WHERE id IN ("
      "  SELECT (SELECT min(id) FROM promises WHERE sha256 = job_blobs.sha256 AND owner = jobs.owner)"
      "  FROM job_blobs JOIN jobs ON jobs.id = job WHERE job = ?)",
      job);
}

void charge_for_inline_parts(Database& database, JobId job, const std::vector<File>& files) {
  std::int64_t inline_bytes = 0;
  for (const File& file : files) {
    for (const Part& part : file.parts) inline_bytes += std::ssize(part.data);
  }
  database.run("UPDATE jobs SET inline_bytes = inline_bytes + ? WHERE id = ?", inline_bytes, job);
  charge_for_job(database, job, inline_bytes);
}

}  // namespace

void add_blob(Database& database, const Part& blob) {
  database.run(
      "INSERT INTO blobs VALUES (?, ?, 0) ON CONFLICT (sha256) DO UPDATE SET lost = 0 WHERE blobs.lost = 1",
      blob.sha256, blob.size);
}

bool is_lost(Database& database, const std::string& sha256) {
  return database.has_rows("SELECT 1 FROM blobs WHERE sha256 = ? AND lost = 1", sha256);
}

void note_found(Database& database, const std::string& sha256) {
  database.run("UPDATE blobs SET lost = 0 WHERE sha256 = ?", sha256);
}

std::vector<Part> list_lost_blobs(Database& database, std::size_t limit) {
  return parts_in(
      database.query("SELECT sha256, size FROM blobs INDEXED BY lost_blobs WHERE lost = 1 LIMIT ?", limit));
}

std::vector<Part> list_blobs(Database& database, const std::string& after, std::size_t limit) {
  return parts_in(database.query("SELECT sha256, size FROM blobs WHERE sha256 > ? ORDER BY sha256 LIMIT ?",
                                 after, limit));
}

std::vector<Part> inputs_behind(Database& database, const std::string& sha256, std::size_t limit) {
  return parts_in(database.query(
      "SELECT blobs.sha256, size FROM job_blobs made CROSS JOIN job_blobs input ON input.job = made.job"
      "  CROSS JOIN blobs ON blobs.sha256 = input.sha256"
      "  WHERE made.sha256 = ?1 AND made.for_all_packs = 0 AND input.for_all_packs = 1"
      "  UNION ALL SELECT blobs.sha256, size FROM job_blobs made"
      "  CROSS JOIN pack_blobs input ON input.job = made.job CROSS JOIN blobs ON blobs.sha256 = input.sha256"
      "  WHERE made.sha256 = ?1 AND made.for_all_packs = 0 LIMIT ?2",
      sha256, limit));
}

void promise_blob(Database& database, const std::string& sha256, const std::string& owner) {
  database.run("INSERT INTO promises (sha256, owner, made_at) SELECT ?, ?, ms FROM uptime", sha256, owner);
  database.run("INSERT INTO blob_owners VALUES (?, ?) ON CONFLICT DO NOTHING", sha256, owner);
}

// "+ 0" keeps PostgreSQL from going through all attempts in the order of their ids.
void note_worker_upload(Database& database, const std::string& sha256, WorkerId worker) {
  database.run(
      "INSERT INTO worker_uploads SELECT ?1, ?2, coalesce(max(id + 0), 0), 1, (SELECT ms FROM uptime)"
      "  FROM attempts WHERE worker = ?2 ON CONFLICT (sha256, worker) DO UPDATE"
      "  SET last_attempt = excluded.last_attempt, times = worker_uploads.times + 1, made_at = "
      "excluded.made_at",
      sha256, worker);
}

// Whatever nobody takes over, such as the result of a replica too many, is left to housekeeping.
void use_up_uploads(Database& database, WorkerId worker, const std::vector<Part>& blobs) {
  std::set<std::string_view> names;
  for (const Part& blob : blobs) {
    if (!names.insert(blob.sha256).second) continue;
    database.run("UPDATE worker_uploads SET times = times - 1 WHERE sha256 = ? AND worker = ?", blob.sha256,
                 worker);
    database.run("DELETE FROM worker_uploads WHERE sha256 = ? AND worker = ? AND times = 0", blob.sha256,
                 worker);
    database.run("INSERT INTO spent_blobs VALUES (?) ON CONFLICT DO NOTHING", blob.sha256);
  }
}

void claim_input_blobs(Database& database, JobId job, const Submission& submission) {
  claim(database, job, blobs_of(submission.inputs), true);
  for (const auto& [index, files] : submission.pack_inputs)
    claim_pack_inputs(database, {job, 1, std::stoll(index)}, files);
  use_up_promises(database, job);
}

// Single packs may have had some of the blobs already.
void claim_shared_inputs(Database& database, JobId job, const std::vector<File>& files) {
  const std::vector<Part> blobs = blobs_of(files);
  claim(database, job, blobs, true);
  for (const Part& blob : blobs)
    database.run("UPDATE job_blobs SET for_all_packs = 1 WHERE job = ? AND sha256 = ?", job, blob.sha256);
  charge_for_inline_parts(database, job, files);
}

void claim_made_files(Database& database, JobId job, const std::vector<File>& files) {
  claim(database, job, blobs_of(files), false);
}

void claim_pack_inputs(Database& database, const PackId& pack, const std::vector<File>& files) {
  const std::vector<Part> blobs = blobs_of(files);
  claim(database, pack.job, blobs, false);
  add_pack_blobs(database, pack, blobs);
}

void claim_added_inputs(Database& database, const PackId& pack, const std::vector<File>& files) {
  for (const Part& blob : blobs_of(files)) {
    database.run(
        "DELETE FROM promises WHERE id = (SELECT min(promises.id) FROM promises JOIN jobs USING (owner)"
        "    WHERE sha256 = ?1 AND jobs.id = ?2)"
        "  AND NOT EXISTS (SELECT 1 FROM job_blobs WHERE sha256 = ?1 AND job = ?2)",
        blob.sha256, pack.job);
  }
  claim_pack_inputs(database, pack, files);
  charge_for_inline_parts(database, pack.job, files);
}

void claim_result_blobs(Database& database, const PackId& pack, const Result& result) {
  claim(database, pack.job, blobs_named_by(result), false);
  if (!result.plan) return;
  std::int64_t index = 0;
  for (const PackData& data : result.plan->packs)
    add_pack_blobs(database, {pack.job, pack.round, ++index}, blobs_of(data.files));
}

std::vector<Part> blobs_named_by(const Result& result) {
  std::vector<Part> blobs = blobs_of(result);
  if (!result.plan) return blobs;
  std::ranges::move(blobs_of(result.plan->kept), std::back_inserter(blobs));
  if (result.plan->child) std::ranges::move(blobs_of(result.plan->child->inputs), std::back_inserter(blobs));
  for (const PackData& data : result.plan->packs)
    std::ranges::move(blobs_of(data.files), std::back_inserter(blobs));
  return blobs;
}

std::optional<std::uint64_t> blob_size(Database& database, const std::string& sha256,
                                       const std::optional<std::string>& owner) {
  return database.one<std::uint64_t>(
      "SELECT size FROM blobs WHERE sha256 = ?1"
      "  AND (?2 IS NULL OR EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1 AND owner = ?2))",
      sha256, owner);
}

bool is_leased_to(Database& database, const std::string& sha256, WorkerId worker) {
  return database.has_rows(
      "SELECT 1 FROM attempts a WHERE worker = ?2 AND ("
      "  EXISTS (SELECT 1 FROM job_blobs WHERE job = a.job AND sha256 = ?1"
      "          AND (for_all_packs = 1 OR a.idx < 0)) OR"
      "  EXISTS (SELECT 1 FROM checkpoint_blobs WHERE (job, idx, sha256) = (a.job, a.idx, ?1)) OR"
      "  EXISTS (SELECT 1 FROM pack_blobs WHERE (job, round, idx, sha256) = (a.job, a.round, a.idx, ?1))"
      "  OR (a.job = 0 AND (EXISTS (SELECT 1 FROM check_blobs WHERE sha256 = ?1 AND check_id = a.idx) OR"
      "    EXISTS (SELECT 1 FROM checks CROSS JOIN job_blobs ON job_blobs.job = checks.job"
      "            WHERE checks.id = a.idx AND sha256 = ?1 AND for_all_packs = 1))))"
      "  LIMIT 1",
      sha256, worker);
}

bool was_uploaded_by(Database& database, const std::string& sha256, WorkerId worker) {
  return database.has_rows("SELECT 1 FROM worker_uploads WHERE sha256 = ? AND worker = ?", sha256, worker);
}

bool may_be_in_result(Database& database, const std::string& sha256, JobId job, AttemptId attempt) {
  return database.has_rows(
      "SELECT 1 FROM job_blobs WHERE sha256 = ?1 AND job = ?2 UNION ALL"
      "  SELECT 1 FROM checkpoint_blobs WHERE sha256 = ?1 AND job = ?2 UNION ALL"
      "  SELECT 1 FROM attempts JOIN worker_uploads USING (worker) WHERE sha256 = ?1 AND id = ?3"
      "  UNION ALL SELECT 1 FROM attempts JOIN check_blobs ON job = 0 AND check_id = idx"
      "  WHERE sha256 = ?1 AND id = ?3",
      sha256, job, attempt);
}

std::uint64_t bytes_owned_by(Database& database, const std::string& owner) {
  return database.one<std::uint64_t>("SELECT bytes FROM usage WHERE owner = ?", owner).value_or(0);
}

std::int64_t charge_of(std::string_view products) {
  return products.size() > std::string_view("{}").size() ? std::ssize(products) : 0;
}

std::int64_t charged_for_pack(Database& database, const PackId& pack) {
  return charge_of(
      database.one<std::string>("SELECT products FROM packs WHERE job = ? AND round = ? AND idx = ?", pack)
          .value_or(""));
}

void charge_for_job(Database& database, JobId job, std::int64_t bytes) {
  database.run_in_bulk(
      {.table = "usage", .effect = Target::Effect::adds},
      "UPDATE usage SET bytes = bytes + ? WHERE owner = (SELECT owner FROM jobs WHERE id = ?)", bytes, job);
}

BucketClaim load_bucket_claim(Database& database) {
  return database.query("SELECT mark, address FROM bucket")
      .first(&BucketClaim::mark, &BucketClaim::address)
      .value_or(BucketClaim());
}

void save_bucket_claim(Database& database, const BucketClaim& claim) {
  database.run("DELETE FROM bucket");
  database.run("INSERT INTO bucket (mark, address) VALUES (?, ?)", claim.mark, claim.address);
}

}  // namespace traygrid::store
