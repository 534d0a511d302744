// The inputs that a job takes from the results of others, its sources.
//
// Those that all packs share join the job's own inputs at its first lease. Those with placeholders are looked
// up for each lease. Until then a source's rows stay, even if it is deleted, for as long as the job is
// unfinished.
#pragma once

#include "common/protocol/output_of.hpp"
#include "master/scheduler/events.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

enum class Intake {
  shared,        // By all packs, once the source is done.
  per_pack,      // It has placeholders, and waits likewise.
  pack_by_pack,  // Each pack waits only for the source's pack of the same index.
};
BOOST_DESCRIBE_ENUM(Intake, shared, per_pack, pack_by_pack)

struct JobInput {
  OutputOf source;
  Intake intake = Intake::shared;
};

// Throws bad_input if it is plain by now that the job cannot have them.
std::vector<JobInput> examine_job_inputs(Database& database, const Submission& job);
void add_job_inputs(Database& database, JobId job, const std::vector<JobInput>& inputs);
std::vector<JobInput> load_job_inputs(Database& database, JobId job);

// Adds what the job must wait for, by the present state of its sources.
void add_sources(Database& database, scheduler::Terms& job);

// Does nothing the second time. Throws bad_input, having changed nothing, if a file is not there.
void bind_shared_inputs(Database& database, JobId job);

// Throws bad_input if a file is not there, and `unavailable` while its source computes it again.
std::vector<File> inputs_of_pack(Database& database, const PackId& pack);

}  // namespace traygrid::store
