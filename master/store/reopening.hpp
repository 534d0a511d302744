// Takes finished work back in the store, so that it is done again. Each leaves the rows as a scheduler would
// have written them, so that one can be rebuilt from there.
#pragma once

#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

struct JobProgress {
  JobId id;
  JobState state = JobState::waiting;
  bool is_planned = false;
  int round = 1;
  bool is_planning = false;
  bool was_cut_short = false;  // It ended before all its packs had.

  // Whether the pack is done, and its result is one that the owner fetches or that the next plan step reads.
  bool needs_result_of(Database& database, const PackId& pack) const;
  bool can_run_again() const { return state != JobState::cancelled && !was_cut_short; }
};

JobProgress progress_of(Database& database, JobId job);

void drop_products(Database& database, const PackId& pack);
// For a pack that is done. False if its job cannot run again: the pack then counts as cancelled.
bool reopen_pack(Database& database, const JobProgress& job, const PackId& pack);
// All of an open pack's replicas are to be computed anew.
void forget_votes(Database& database, const PackId& pack);
// Takes an app's job back to before its first plan, with just these outputs. One that has failed or was
// cancelled stays so.
void restart_job(Database& database, const JobProgress& job, std::vector<File> outputs);

}  // namespace traygrid::store
