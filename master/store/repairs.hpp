// What follows when something that is stored turns out to be damaged.
//
//   A result or a replica        its pack is opened again, and with it a job that had ended
//   What an app's plan has made  the job begins again from its inputs, and keeps its sound outputs meanwhile
//   A checkpoint                 it is dropped, so the pack starts from the beginning
//   An input                     it counts as missing, so that the next upload mends it
//   A job's description or table the job fails, for nothing can bring that back
//
// A job whose input is lost keeps its results as they are, since they could not be made again.
#pragma once

#include <map>
#include <set>

#include "master/store/checksums.hpp"

namespace traygrid::store {

struct Damage {
  std::vector<std::string> lost_blobs;  // The master has no sound copy of these.
  std::vector<DamagedRecord> records;
};

struct Repairs {
  std::vector<std::string> notes;  // A sentence for each change, as in the audit trail.
  bool has_new_losses = false;
  std::set<JobId> changed_jobs;
  std::map<JobId, std::string> doomed_jobs;  // For the scheduler to fail, each with its error.
};

// What a job fails with that cannot do without the record.
std::string fatal_error_of(const DamagedRecord& record);

// Damage that has been seen to already changes nothing. After any change, the scheduler must be rebuilt.
Repairs repair(Database& database, const Damage& damage);

}  // namespace traygrid::store
