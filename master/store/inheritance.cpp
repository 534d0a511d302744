#include "master/store/inheritance.hpp"

#include <algorithm>

#include "common/protocol/program.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"
#include "master/store/job_views.hpp"
#include "master/store/pack_data.hpp"
#include "master/store/retention.hpp"

namespace traygrid::store {
namespace {

constexpr std::int64_t max_added_packs = 100'000;
constexpr std::size_t packs_per_page = 1000;

JobStatus ancestor_of(Database& database, const Submission& heir) {
  const JobId id = heir.inherits.value();
  if (has_gone(database, id)) throw bad_input("there is no job {} to inherit from", id);
  JobStatus job = find_job(database, id).value();
  for (const std::string& app : {job.app, heir.app}) {
    if (app != command_app().name)
      throw bad_input(
          "only a command's packs can be inherited, and not those of {}: rerun all of job {}, or retry it",
          app, id);
  }
  if (!has_ended(job.state))
    throw bad_input("job {} is {}, so its packs are not settled: wait for it, or cancel it first", id,
                    name_of(job.state));
  return job;
}

// Each pack before the last inherited one takes a row, and memory, at once.
void require_few_added(Database& database, JobId from, const IndexSet& indices, std::int64_t last) {
  std::int64_t room =
      max_added_packs + database.one<std::int64_t>("SELECT count(*) FROM packs WHERE job = ?", from).value();
  for (auto index = indices.first(); index < last; index = indices.after(*index)) {
    if (--room < 0)
      throw bad_input(
          "at most {} new packs can come before an inherited one: submit them as a job of their own",
          max_added_packs);
  }
}

// It keeps no time of ending, so the new job's timeline shows only what has run for it.
void copy_pack(Database& database, JobId from, JobId to, PackDetail pack, std::int64_t& charged_bytes) {
  const Result result{.products = std::move(pack.products).value_or(Products())};
  const CheckedJson products(result.products);
  database.run(
      "INSERT INTO packs (job, products, checksum, round, idx, state, attempts, failures, worker, failed_on, "
      "votes,"
      "    exit_code, runtime_ms, peak_memory_bytes, cpu_ms)"
      "  SELECT ?, ?, ?, round, idx, state, attempts, failures, worker, failed_on, votes, exit_code, "
      "runtime_ms,"
      "    peak_memory_bytes, cpu_ms FROM packs WHERE job = ? AND round = 1 AND idx = ?",
      to, products.text, products.checksum, from, pack.index);
  claim_result_blobs(database, {to, 1, pack.index}, result);
  charged_bytes += charge_of(products.text);
}

}  // namespace

std::vector<std::int64_t> packs_to_inherit(Database& database, const Submission& heir) {
  const JobStatus job = ancestor_of(database, heir);
  const IndexSet indices = heir.indices();
  if (job.columns != (heir.table ? heir.table->columns : std::vector<std::string>()))
    throw bad_input("the packs of job {} have other columns, so none can be inherited: rerun all of it",
                    job.id);
  auto packs = database.all<std::int64_t>(
      "SELECT idx FROM packs WHERE job = ? AND state = 'done' ORDER BY round, idx", job.id);
  PackDataReader rows(database);
  std::erase_if(packs, [&](std::int64_t index) {
    return !indices.contains(index) ||
           (heir.table && rows.load({job.id, 1, index}).values != heir.table->rows[index - 1]);
  });
  if (std::ssize(packs) == indices.size())
    throw bad_input("job {} has no failed packs, so nothing would run: rerun all of it", job.id);
  if (!packs.empty()) require_few_added(database, job.id, indices, packs.back());
  return packs;
}

void inherit_packs(Database& database, JobId id, const Submission& heir,
                   const std::vector<std::int64_t>& packs) {
  const JobStatus job = find_job(database, heir.inherits.value()).value();
  const IndexSet indices = heir.indices();
  database.run("INSERT INTO rounds VALUES (?, 1, ?, 0)", id, indices);
  database.run("UPDATE jobs SET done = ?, waiting = ? WHERE id = ?", packs.size(),
               indices.size() - std::ssize(packs), id);
  database.run("UPDATE jobs SET doubts = (SELECT doubts FROM jobs WHERE id = ?) WHERE id = ?", job.id, id);

  std::int64_t charged_bytes = 0;
  for (auto next = packs.begin(); next != packs.end();) {
    const PackQuery query{.after = *next - 1, .limit = packs_per_page, .with_details = true};
    for (PackDetail& pack : list_packs(database, job, query).items) {
      if (next == packs.end() || pack.index != *next) continue;
      copy_pack(database, job.id, id, std::move(pack), charged_bytes);
      ++next;
    }
  }
  charge_for_job(database, id, charged_bytes);

  // The scheduler's cursor starts after the last pack that has a row.
  for (auto index = indices.first(); !packs.empty() && index < packs.back(); index = indices.after(*index)) {
    if (std::ranges::binary_search(packs, *index)) continue;
    database.run(
        "INSERT INTO packs (job, round, idx, state, attempts, failures, failed_on, votes)"
        "  VALUES (?, 1, ?, 'waiting', 0, 0, '[]', '[]')",
        id, *index);
  }
}

}  // namespace traygrid::store
