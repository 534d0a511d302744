// Which blobs the master has, and whose they are.
#pragma once

#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The blob must be durable already.
void add_blob(Database& database, const Part& blob);
void add_blob_owner(Database& database, const std::string& sha256, const std::string& owner);

// The job's owner may name and read these from now on.
void claim_input_blobs(Database& database, JobId job, const Submission& submission);
void claim_result_blobs(Database& database, const PackId& pack, const Result& result);

// Nothing if there is no such blob or, when an owner is given, if it is not theirs.
std::optional<std::uint64_t> blob_size(Database& database, const std::string& sha256,
                                       const std::optional<std::string>& owner);

}  // namespace traygrid::store
