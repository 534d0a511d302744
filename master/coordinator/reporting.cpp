#include "master/coordinator/reporting.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/feeds.hpp"
#include "master/store/job_inputs.hpp"
#include "master/store/leases.hpp"
#include "master/store/pack_data.hpp"

namespace traygrid {
namespace {

// stderr and the files' times are left out: they tell of the machine as often as of the result.
std::string digest_of(const Result& result) {
  Products products{.stdout_parts = result.products.stdout_parts, .files = result.products.files};
  for (File& file : products.files) file.modified_us = 0;
  return sha256(to_json(products) + (result.plan ? to_json(*result.plan) : ""));
}

void describe_round(const PlanOutput& plan, scheduler::Report& report) {
  report.planned_packs = std::ssize(plan.packs);
  report.waits = plan.waits;
  report.starts_child = plan.child.has_value();
  report.pack_memory_bytes = plan.pack_memory_bytes;
  report.expected_bytes = plan.result_bytes;
  for (const PackData& pack : plan.packs) {
    const std::uint64_t input_bytes = pack.input_blobs ? size_of(*pack.input_blobs) : 0;
    report.packs.push_back({pack.dealing, input_bytes + size_of(blobs_of(pack))});
  }
}

// The name of the input that has the blob. An app's working files cannot be made again without any of its
// inputs, so there it is that of any input that is lost.
std::optional<std::string> input_to_blame(store::Database& database, const PackId& pack, bool is_planned,
                                          const std::string& sha256) {
  std::vector<File> inputs = store::load_brief(database, pack.job).inputs;
  if (!is_planned) {
    std::ranges::copy(store::PackDataReader(database).load(pack).files, std::back_inserter(inputs));
    // A result that its source makes again is not to blame, and the pack waits for it.
    refusal_of([&] { std::ranges::move(store::inputs_of_pack(database, pack), std::back_inserter(inputs)); });
  }
  const auto input = std::ranges::find_if(inputs, [&](const File& file) {
    return std::ranges::any_of(file.parts, [&](const Part& part) {
      return is_planned ? store::is_lost(database, part.sha256) : part.sha256 == sha256;
    });
  });
  if (input != inputs.end()) return input->name;
  const bool has_lost_piece =
      store::find_feed(database, pack.job) && store::has_lost_input(database, pack.job);
  return has_lost_piece ? std::optional<std::string>("that was fed to the job") : std::nullopt;
}

}  // namespace

scheduler::Report report_of(store::Database& database, const scheduler::Attempt& attempt,
                            const Result& result, bool needs_digest) {
  scheduler::Report report{.attempt = result.attempt,
                           .outcome = result.outcome,
                           .begun = result.begun,
                           .runtime = result.runtime,
                           .waited = result.waited,
                           .result_bytes = size_of(blobs_of(result.products)),
                           .error = result.error,
                           .digest = needs_digest ? digest_of(result) : "",
                           .majority = result.majority};
  if (result.plan) describe_round(*result.plan, report);
  if (attempt.compares && attempt.pack.is_plan() && result.outcome == Outcome::done)
    describe_round(store::load_votes(database, attempt.pack).at(result.majority.at(0)).plan.value(), report);
  return report;
}

void judge_loss(store::Database& database, const scheduler::Attempt& attempt, const scheduler::Terms& job,
                bool may_be_mended, Result& result) {
  const std::string blob = result.lost_blob;
  const bool is_lost = store::is_lost(database, blob);
  const bool is_planned = job.execution.has_rounds();
  const auto input = is_lost ? input_to_blame(database, attempt.pack, is_planned, blob) : std::nullopt;
  if (input && !may_be_mended) {
    result = {.attempt = result.attempt,
              .outcome = Outcome::refused,
              .error = fmt::format("the input {} is damaged or missing on the master: submit the job again, "
                                   "which sends the file anew",
                                   *input)};
  } else if (is_lost || !is_planned || store::is_leased_to(database, blob, attempt.worker)) {
    // A plan that names a blob which its job never had is no damage, and stays a failure.
    result = {.attempt = result.attempt, .outcome = Outcome::returned, .begun = false};
  }
}

}  // namespace traygrid
