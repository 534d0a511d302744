#include "master/store/blob_rows.hpp"

namespace traygrid::store {
namespace {

void claim(Database& database, JobId job, const std::vector<Part>& blobs) {
  for (const Part& blob : blobs) {
    database.run("INSERT INTO blob_owners SELECT ?, owner FROM jobs WHERE id = ? ON CONFLICT DO NOTHING",
                 blob.sha256, job);
  }
}

}  // namespace

void add_blob(Database& database, const Part& blob) {
  database.run("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING", blob.sha256, blob.size);
}

void add_blob_owner(Database& database, const std::string& sha256, const std::string& owner) {
  database.run("INSERT INTO blob_owners VALUES (?, ?) ON CONFLICT DO NOTHING", sha256, owner);
}

void claim_input_blobs(Database& database, JobId job, const Submission& submission) {
  claim(database, job, blobs_of(submission.inputs));
  for (const auto& [index, files] : submission.pack_inputs) claim(database, job, blobs_of(files));
}

void claim_result_blobs(Database& database, const PackId& pack, const Result& result) {
  claim(database, pack.job, blobs_of(result));
}

std::optional<std::uint64_t> blob_size(Database& database, const std::string& sha256,
                                       const std::optional<std::string>& owner) {
  return database.one<std::uint64_t>(
      "SELECT size FROM blobs WHERE sha256 = ?1"
      "  AND (?2 IS NULL OR EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1 AND owner = ?2))",
      sha256, owner);
}

}  // namespace traygrid::store
