#include "master/store/leases.hpp"

#include <algorithm>

#include "master/store/checkpoints.hpp"
#include "master/store/checksums.hpp"
#include "master/store/feeds.hpp"
#include "master/store/pack_data.hpp"

namespace traygrid::store {
namespace {

using Kind = DamagedRecord::Kind;

// A plan is compared like a pack's result: as if it had printed all but the contents of its files, and had
// made those files.
Products as_products(PlanOutput plan) {
  std::map<std::string, std::vector<Part>> contents;
  const auto take_contents = [&](std::string_view folder, std::vector<File>& files) {
    for (File& file : files) contents[std::string(folder) + file.name] = std::exchange(file.parts, {});
  };
  take_contents("outputs/", plan.outputs);
  take_contents("made/", plan.kept);
  for (PackData& pack : plan.packs) take_contents("made/", pack.files);

  Products products{.stdout_parts = {inline_part(to_json(plan))}};
  for (auto& [name, parts] : contents) products.files.push_back({name, std::move(parts)});
  return products;
}

std::vector<Backend> backends_of_children(Database& database, JobId parent) {
  return database.all<Backend>(
      "SELECT DISTINCT backend FROM job_links CROSS JOIN packs ON packs.job = job_links.job"
      "  WHERE source = ? AND kind = 'parent' AND idx >= 0 AND state = 'done' AND backend IS NOT NULL"
      "  ORDER BY backend",
      parent);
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
  add_feed_to_step(database, lease, last.passed_pieces);
  lease.plan->child = std::move(last.child_report);
  if (lease.plan->child) lease.plan->backends = backends_of_children(database, lease.job);
  lease.data.files = std::move(last.kept);
  for (Rows rows = database.query(
           "SELECT idx, products, checksum FROM packs WHERE job = ? AND round = ? AND idx >= 0 ORDER BY idx",
           lease.job, lease.round - 1);
       rows.next();) {
    const auto index = rows.take<std::int64_t>();
    auto products = take_checked<Products>(rows, {Kind::result, lease.job, lease.round - 1, index});
    std::ranges::move(products.files, std::back_inserter(lease.data.files));
  }
}

}  // namespace

JobBrief load_brief(Database& database, JobId job) {
  return first_checked<JobBrief>(database.query("SELECT brief, checksum FROM briefs WHERE job = ?", job),
                                 {Kind::brief, job})
      .value();
}

std::optional<PlanOutput> load_plan(Database& database, JobId job) {
  return first_checked<PlanOutput>(database.query("SELECT plan, checksum FROM plans WHERE job = ?", job),
                                   {Kind::plan, job});
}

Result load_vote(Database& database, const PackId& pack, AttemptId attempt) {
  return first_checked<Result>(
             database.query(
                 "SELECT result, checksum FROM votes WHERE job = ? AND round = ? AND idx = ? AND attempt = ?",
                 pack, attempt),
             {Kind::vote, pack.job, pack.round, pack.index})
      .value();
}

std::vector<Result> load_votes(Database& database, const PackId& pack) {
  const auto votes = database.one<std::vector<scheduler::Vote>>(
      "SELECT votes FROM packs WHERE job = ? AND round = ? AND idx = ?", pack);
  std::vector<Result> results;
  for (const scheduler::Vote& vote : votes.value())
    results.push_back(load_vote(database, pack, vote.attempt));
  return results;
}

std::vector<Lease> load_leases(Database& database, const std::vector<scheduler::Attempt>& attempts) {
  PackDataReader data(database);
  std::vector<Lease> leases;
  leases.reserve(attempts.size());
  for (const scheduler::Attempt& attempt : attempts) {
    const PackId& pack = attempt.pack;
    leases.push_back({attempt.id, pack.job, pack.round, pack.index, attempt.resources, data.load(pack)});
    if (attempt.compares) {
      for (Result& vote : load_votes(database, pack))
        leases.back().rivals.push_back(vote.plan ? as_products(std::move(*vote.plan)) : vote.products);
    } else if (pack.is_plan()) {
      add_plan_input(database, leases.back());
    }
  }
  add_checkpoints(database, leases);
  return leases;
}

void use_first_pool(Database& database, Lease& step) {
  PlanInput& input = step.plan.value();
  database.run("DELETE FROM plan_pools WHERE job = ? AND round != ?", step.job, step.round);
  database.run("INSERT INTO plan_pools VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", step.job,
               step.round, input.workers, input.pool.cpus, input.pool.gpus, input.pool.memory_bytes);
  Rows rows =
      database.query("SELECT workers, cpus, gpus, memory_bytes FROM plan_pools WHERE job = ?", step.job);
  if (rows.next()) rows.into(input.workers, input.pool.cpus, input.pool.gpus, input.pool.memory_bytes);
}

std::optional<std::pair<AttemptId, WorkerId>> first_under_way(Database& database, const PackId& pack) {
  return database.one<std::pair<AttemptId, WorkerId>>(
      "SELECT id, worker FROM attempts WHERE (job, round, idx) = (?, ?, ?) AND phase = 'running'"
      "  AND compares = 0 ORDER BY directive != 'proceed', id",
      pack);
}

}  // namespace traygrid::store
