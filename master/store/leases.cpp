#include "master/store/leases.hpp"

#include <algorithm>

namespace traygrid::store {
namespace {

void add_plan_input(Database& database, Lease& lease) {
  PlanOutput last = load_plan(database, lease.job).value_or(PlanOutput{});
  lease.plan = {.state = std::move(last.state),
                .figures = std::move(last.figures),
                .warnings = std::move(last.warnings),
                .backends = database.all<Backend>("SELECT DISTINCT backend FROM packs WHERE job = ? AND idx "
                                                  ">= 0 AND state = 'done' AND backend IS NOT NULL",
                                                  lease.job)};
  lease.data.files = std::move(last.kept);
  for (Products& products : database.all<Products>(
           "SELECT products FROM packs WHERE job = ? AND round = ? AND idx >= 0 ORDER BY idx", lease.job,
           lease.round - 1)) {
    std::ranges::move(products.files, std::back_inserter(lease.data.files));
  }
}

}  // namespace

JobBrief load_brief(Database& database, JobId job) {
  return database.one<JobBrief>("SELECT brief FROM briefs WHERE job = ?", job).value();
}

PackData load_pack_data(Database& database, const PackId& pack) {
  return database.one<PackData>("SELECT data FROM pack_data WHERE job = ? AND round = ? AND idx = ?", pack)
      .value_or(PackData{});
}

std::optional<PlanOutput> load_plan(Database& database, JobId job) {
  return database.one<PlanOutput>("SELECT plan FROM plans WHERE job = ?", job);
}

Lease load_lease(Database& database, const scheduler::Attempt& attempt) {
  const PackId& pack = attempt.pack;
  Lease lease{attempt.id, pack.job,          pack.round,
              pack.index, attempt.resources, load_pack_data(database, pack)};
  if (pack.is_plan()) add_plan_input(database, lease);
  return lease;
}

}  // namespace traygrid::store
