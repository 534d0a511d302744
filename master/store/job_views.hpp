// Jobs and packs as users see them.
#pragma once

#include "common/protocol/calls.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

std::optional<JobStatus> find_job(Database& database, JobId id);

struct PackQuery {
  int round = 1;            // The list begins in this round,
  std::int64_t after = -1;  // after this index.
  std::size_t limit = 1;
  std::optional<PackState> state;
  bool with_details = false;  // Otherwise `values` and `products` stay empty.
};

// Includes the packs that have no row yet. A page may be short, or even empty, and still have a next.
Page<PackDetail> list_packs(Database& database, const JobStatus& job, const PackQuery& query);

// Those of the first round that are done or have failed: as many as fit on a page.
EndedPacks list_ended_packs(Database& database, JobId id, const IndexSet& among);

// In the job's last round, unless one is given.
std::optional<PackDetail> find_pack(Database& database, const JobStatus& job, std::optional<int> round,
                                    std::int64_t index);

}  // namespace traygrid::store
