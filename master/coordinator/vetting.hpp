// What users and workers send is checked here before the scheduler or the store takes it in.
#pragma once

#include <functional>

#include "common/protocol/admin.hpp"
#include "common/protocol/live.hpp"
#include "common/protocol/work.hpp"
#include "master/scheduler/effects.hpp"
#include "master/store/database.hpp"

namespace traygrid {

// Runs `change`, and returns the error with which it refuses, if any. A failure of the store is thrown on.
std::optional<Error> refusal_of(const std::function<void()>& change);

// Throws bad_input unless the master has every blob that the job names and, if an owner is given, they are
// theirs.
void require_blobs(store::Database& database, const File& input, const std::optional<std::string>& owner);
void require_blobs(store::Database& database, const Submission& job, const std::optional<std::string>& owner);

// Throws bad_input if the job would read a file in place that lies outside `shares`.
void require_shared(const Submission& job, const std::vector<std::filesystem::path>& shares);

// About the room that the job's table and inline inputs take in the database.
std::uint64_t inline_bytes_of(const Submission& job);

// Throws bad_input for a profile that makes no sense.
void check_profile(const WorkerProfile& profile);

// Turns a result that is malformed into a failure that says so. False if it has made a blob that its worker
// has yet to upload, or must upload again because the master was restored from before that.
bool vet_result(store::Database& database, const scheduler::Attempt& attempt, Result& result);

// Turns a plan into a refusal if its results would exceed the owner's quota, or the room on the disk.
void refuse_unless_it_fits(store::Database& database, const std::string& owner, Storage storage,
                           Result& result);

// Throws bad_input for what would be invalid in a result.
void check_checkpoint(store::Database& database, const scheduler::Attempt& attempt,
                      const Checkpoint& checkpoint);

}  // namespace traygrid
