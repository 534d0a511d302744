#include "master/store/leases.hpp"

#include <algorithm>

#include "master/store/checkpoints.hpp"
#include "master/store/pack_data.hpp"

namespace traygrid::store {
namespace {

// In the order of the pack's votes, by whose places the comparison answers.
void add_rivals(Database& database, const PackId& pack, Lease& lease) {
  const auto votes = database.one<std::vector<scheduler::Vote>>(
      "SELECT votes FROM packs WHERE job = ? AND round = ? AND idx = ?", pack);
  for (const scheduler::Vote& vote : votes.value()) {
    const auto result = database.one<Result>(
        "SELECT result FROM votes WHERE job = ? AND round = ? AND idx = ? AND attempt = ?", pack,
        vote.attempt);
    lease.rivals.push_back(result.value().products);
  }
}

void add_plan_input(Database& database, Lease& lease) {
  PlanOutput last = load_plan(database, lease.job).value_or(PlanOutput{});
  lease.plan = {
      .state = std::move(last.state),
      .figures = std::move(last.figures),
      .warnings = std::move(last.warnings),
      .backends = database.all<Backend>(
          "SELECT DISTINCT backend FROM packs"
          "  WHERE job = ? AND idx >= 0 AND state = 'done' AND backend IS NOT NULL ORDER BY backend",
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

std::optional<PlanOutput> load_plan(Database& database, JobId job) {
  return database.one<PlanOutput>("SELECT plan FROM plans WHERE job = ?", job);
}

std::vector<Lease> load_leases(Database& database, const std::vector<scheduler::Attempt>& attempts) {
  PackDataReader data(database);
  std::vector<Lease> leases;
  leases.reserve(attempts.size());
  for (const scheduler::Attempt& attempt : attempts) {
    const PackId& pack = attempt.pack;
    leases.push_back({attempt.id, pack.job, pack.round, pack.index, attempt.resources, data.load(pack)});
    if (pack.is_plan()) add_plan_input(database, leases.back());
    if (attempt.compares) add_rivals(database, pack, leases.back());
  }
  add_checkpoints(database, leases);
  return leases;
}

std::optional<std::pair<AttemptId, WorkerId>> first_under_way(Database& database, const PackId& pack) {
  Rows rows = database.query(
      "SELECT id, worker FROM attempts WHERE (job, round, idx) = (?, ?, ?) AND phase = 'running'"
      "  AND compares = 0 ORDER BY directive != 'proceed', id",
      pack);
  if (!rows.next()) return std::nullopt;
  return std::pair{rows.take<AttemptId>(), rows.take<WorkerId>()};
}

}  // namespace traygrid::store
