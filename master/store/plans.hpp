// What each plan of an app's job adds to the store, and what it makes needless.
#pragma once

#include "common/protocol/work.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Its outputs join those of earlier plans. The job lets go of every file that no later step can name.
void save_plan(Database& database, const PackId& step, PlanOutput plan);

// The report takes the place of the plan's order for a child, and the child's outputs join its kept files.
void add_child_report(Database& database, JobId job, ChildReport report, const std::vector<File>& outputs);

// Replaces the job's plan by one that has nothing but these, for its first plan step to add to.
void start_with_outputs(Database& database, JobId job, std::vector<File> outputs);

// For a job that will never go on. A command's is left as it is.
void keep_only_outputs(Database& database, JobId job);

}  // namespace traygrid::store
