// The packs that have failed for good, listed and counted by cause as they do.
#pragma once

#include "common/protocol/work.hpp"
#include "master/reports.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

void add_failure(Database& database, const PackId& pack, std::optional<WorkerId> worker,
                 const Result& result);
void forget_failures(Database& database, JobId job);

// The commonest causes first, without their stderr.
Failures list_failures(Database& database, JobId job);

}  // namespace traygrid::store
