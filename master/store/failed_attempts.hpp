// Why each of a pack's last ten failed attempts failed, and what it printed. An attempt that went back for
// lack of room counts too. Their blobs take up the owner's quota, and all of it goes with the job.
#pragma once

#include <span>
#include <vector>

#include "common/protocol/failed_attempt.hpp"
#include "master/scheduler/effects.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Call it after the records have been written.
void keep_failed_attempts(Database& database, const std::vector<scheduler::Record>& records,
                          std::span<const Result> results);

// The earliest first.
std::vector<FailedAttempt> list_failed_attempts(Database& database, const PackId& pack);

}  // namespace traygrid::store
