#include "master/store/plans.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "master/store/checksums.hpp"
#include "master/store/leases.hpp"
#include "master/store/pack_data.hpp"
#include "master/store/retention.hpp"

namespace traygrid::store {
namespace {

std::vector<File> add_up(std::vector<File> earlier, const std::vector<File>& later) {
  std::set<std::string_view> replaced;
  for (const File& file : later) replaced.insert(file.name);
  std::erase_if(earlier, [&](const File& file) { return replaced.contains(file.name); });
  earlier.insert(earlier.end(), later.begin(), later.end());
  return earlier;
}

std::vector<File> files_needed_after(const PlanOutput& plan) {
  std::vector<File> files = plan.outputs;
  if (!plan.ends_job()) std::ranges::copy(plan.kept, std::back_inserter(files));
  if (plan.child) std::ranges::copy(plan.child->inputs, std::back_inserter(files));
  for (const PackData& pack : plan.packs) std::ranges::copy(pack.files, std::back_inserter(files));
  return files;
}

void store_plan(Database& database, JobId job, const PlanOutput& plan) {
  const CheckedJson record(plan);
  database.run(
      "INSERT INTO plans VALUES (?1, ?2, ?3) ON CONFLICT (job) DO UPDATE SET plan = ?2, checksum = ?3", job,
      record.text, record.checksum);
}

}  // namespace

void save_plan(Database& database, const PackId& step, PlanOutput plan) {
  if (auto last = load_plan(database, step.job)) {
    plan.outputs = add_up(std::move(last->outputs), plan.outputs);
    plan.passed_pieces = std::max(plan.passed_pieces, last->passed_pieces);
  }
  release_working_files(database, step.job, files_needed_after(plan));
  database.run("DELETE FROM pack_data WHERE job = ? AND round < ?", step.job, step.round);
  database.run("DELETE FROM pack_blobs WHERE job = ? AND round < ?", step.job, step.round);

  std::int64_t index = 0;
  for (const PackData& data : std::exchange(plan.packs, {}))
    add_pack_data(database, {step.job, step.round, ++index}, data);
  store_plan(database, step.job, plan);
  database.run("INSERT INTO history VALUES (?1, ?2, ?3) ON CONFLICT (job, round) DO UPDATE SET figures = ?3",
               step.job, step.round, plan.figures);
  database.run("UPDATE jobs SET figures = ?, warnings = ? WHERE id = ?", plan.figures, plan.warnings,
               step.job);
}

void add_child_report(Database& database, JobId job, ChildReport report, const std::vector<File>& outputs) {
  PlanOutput plan = load_plan(database, job).value();
  plan.child.reset();
  plan.child_report = std::move(report);
  plan.kept = add_up(std::move(plan.kept), outputs);
  store_plan(database, job, plan);
}

void start_with_outputs(Database& database, JobId job, std::vector<File> outputs) {
  release_working_files(database, job, outputs);
  store_plan(database, job, {.outputs = std::move(outputs)});
}

void keep_only_outputs(Database& database, JobId job) {
  if (const auto plan = load_plan(database, job)) release_working_files(database, job, plan->outputs);
}

}  // namespace traygrid::store
