// Which blobs the master has, who keeps them, and who may read them.
#pragma once

#include <functional>

#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The blob must be durable already, and someone must keep it before the transaction ends. One that was lost
// is so no longer.
void add_blob(Database& database, const Part& blob);

// A lost blob keeps its row and its keepers. repairs.hpp says what follows from the loss.
bool is_lost(Database& database, const std::string& sha256);
void note_found(Database& database, const std::string& sha256);
std::vector<Part> list_lost_blobs(Database& database, std::size_t limit);
// In the order of their names.
std::vector<Part> list_blobs(Database& database, const std::string& after, std::size_t limit);
// The inputs of the jobs that have made this blob.
std::vector<Part> inputs_behind(Database& database, const std::string& sha256, std::size_t limit);

// Keeps the blob for a job that the user has yet to submit.
void promise_blob(Database& database, const std::string& sha256, const std::string& owner);
// Keeps the blob for a result that the worker has yet to hand in.
void note_worker_upload(Database& database, const std::string& sha256, WorkerId worker);
// The result or checkpoint for which the worker uploaded these has come.
void use_up_uploads(Database& database, WorkerId worker, const std::vector<Part>& blobs);

// The job keeps these from now on, and its owner may name and read them.
void claim_input_blobs(Database& database, JobId job, const Submission& submission);
void claim_shared_inputs(Database& database, JobId job, const std::vector<File>& files);
void claim_made_files(Database& database, JobId job, const std::vector<File>& files);
void claim_pack_inputs(Database& database, const PackId& pack, const std::vector<File>& files);
// Likewise for a pack that joins a job later. Its inline bytes are charged for.
void claim_added_inputs(Database& database, const PackId& pack, const std::vector<File>& files);
void claim_result_blobs(Database& database, const PackId& pack, const Result& result);
// Also those of a plan's packs, and those that it keeps for the next plan step.
std::vector<Part> blobs_named_by(const Result& result);

// Nothing if there is no such blob or, when an owner is given, if it is not theirs.
std::optional<std::uint64_t> blob_size(Database& database, const std::string& sha256,
                                       const std::optional<std::string>& owner);
// Whether the blob is an input or checkpoint of a pack on which the worker has an open attempt.
bool is_leased_to(Database& database, const std::string& sha256, WorkerId worker);
bool was_uploaded_by(Database& database, const std::string& sha256, WorkerId worker);
// Whether the attempt's worker uploaded the blob, or the job has it already.
bool may_be_in_result(Database& database, const std::string& sha256, JobId job, AttemptId attempt);

std::uint64_t bytes_owned_by(Database& database, const std::string& owner);
// What a pack's products count for: their length as JSON, unless they are empty.
std::int64_t charge_of(std::string_view products);
std::int64_t charged_for_pack(Database& database, const PackId& pack);
// For what lies in its rows and those of its packs. `bytes` may be negative.
void charge_for_job(Database& database, JobId job, std::int64_t bytes);

// As in the table `bucket`. Both are empty if it is.
struct BucketClaim {
  std::string mark;
  std::string address;
};
BucketClaim load_bucket_claim(Database& database);
void save_bucket_claim(Database& database, const BucketClaim& claim);

}  // namespace traygrid::store
