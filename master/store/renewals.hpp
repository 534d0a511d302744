// A new version of an app cannot go on from what an older one has stored. So an unfinished job of the older
// one begins again from its inputs, with the new options at their defaults, and keeps its outputs meanwhile.
#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// For a job that has not ended, or has failed. False if it is up to date, or the app no longer takes its
// options.
bool renew_if_outdated(Database& database, JobId job);

// Of those that have not ended. Returns the ones that begin again.
std::vector<JobId> renew_outdated_jobs(Database& database);

}  // namespace traygrid::store
