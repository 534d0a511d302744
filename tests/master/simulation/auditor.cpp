#include "tests/master/simulation/auditor.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "common/protocol/output_of.hpp"
#include "common/protocol/program.hpp"
#include "master/store/checksums.hpp"
#include "master/store/feeds.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/retention.hpp"
#include "tests/master/simulation/program.hpp"

namespace traygrid::simulation {
namespace {

std::set<std::string> in_any_order(const std::vector<File>& files) {
  std::set<std::string> texts;
  for (const File& file : files) texts.insert(to_json(file));
  return texts;
}

struct Run {
  std::vector<File> outputs;
  Blobs blobs;  // Of all its steps.
};

Run run_faultlessly(const JobBrief& app) {
  Run run;
  const auto result_of = [&](const Lease& lease) {
    Output output = compute(app, lease);
    run.blobs.merge(output.blobs);
    return output.result;
  };
  for (Lease step{.index = plan_index, .plan = PlanInput{}};; ++step.round) {
    const PlanOutput plan = result_of(step).plan.value();
    run.outputs = plan.outputs;
    if (plan.packs.empty()) return run;
    step.data.files.clear();
    std::int64_t index = 0;
    for (const PackData& data : plan.packs) {
      std::ranges::copy(result_of({.round = step.round, .index = ++index, .data = data}).products.files,
                        std::back_inserter(step.data.files));
    }
  }
}

}  // namespace

bool are_right_outputs(const JobBrief& app, const std::vector<File>& outputs) {
  return in_any_order(outputs) == in_any_order(run_faultlessly(app).outputs);
}

void Auditor::note_accepted(const PackId& pack, const Result& result) {
  if (result.outcome != Outcome::done || jobs_.at(pack.job).replicas > 1) return;
  const std::string products = to_json(result.products);
  const auto [other, is_first] = accepted_.emplace(pack, products);
  // The two receipts may arrive in either order.
  REQUIRE_MESSAGE((is_first || is_excused(pack, other->second) || is_excused(pack, products)),
                  "a pack was accepted twice");
}

// An app's job that has made the blob may begin again, so none of its packs is safe.
void Auditor::note_harmed_blob(const std::string& name) {
  harmed_.insert(name);
  for (const auto& [id, job] : jobs_) {
    if (job.feed || (has_outputs(job.app) && run_faultlessly({job, id}).blobs.contains(name)))
      excused_jobs_.insert(id);
  }
}

void Auditor::note_harmed_record(JobId job, const std::string& text) {
  harmed_.insert(text);
  if (has_outputs(jobs_.at(job).app)) excused_jobs_.insert(job);
}

void Auditor::note_restore() {
  accepted_ = backed_up_;
  checked_ = {};
}

bool Auditor::is_excused(const PackId& pack, const std::string& products) const {
  return excused_jobs_.contains(pack.job) || std::ranges::any_of(harmed_, [&](const std::string& harmed) {
           return products.find(harmed) != std::string::npos;
         });
}

bool Auditor::is_sound(const std::vector<Part>& blobs) const {
  return std::ranges::all_of(blobs, [&](const Part& blob) {
    return master_.disk.contains(blob.sha256) && sha256(master_.disk.at(blob.sha256)) == blob.sha256;
  });
}

void Auditor::check_safety() {
  const scheduler::Book& book = master_.scheduler().book();
  const auto broken = book.broken_invariant();
  REQUIRE_MESSAGE(!broken, *broken);

  store::Database& database = master_.database();
  const std::pair changes(database.all_changed_rows(), accepted_.size());
  if (std::exchange(checked_, changes) == changes) return;
  for (const auto& [id, job] : book.jobs()) {
    if (job.waits_for_input && store::find_feed(database, id)) check_wait(id);
  }
  for (const auto& [pack, products] : accepted_) {
    const auto stored = database.one<std::string>(
        "SELECT products FROM packs WHERE job = ? AND round = ? AND idx = ? AND state = 'done'", pack);
    REQUIRE_MESSAGE((stored == products || is_excused(pack, products)),
                    "an acknowledged result was lost or replaced");
  }
  REQUIRE(count("SELECT count(*) FROM jobs WHERE id NOT IN (SELECT job FROM deletions) AND (running, done, "
                "failed) !="
                "  (SELECT count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'done'),"
                "          count(*) FILTER (WHERE state = 'failed')"
                "   FROM packs WHERE job = id AND idx >= 0)") == 0);
  REQUIRE(
      count(
          "SELECT count(*) FROM jobs WHERE state = 'done' AND waiting + running + failed + cancelled > 0") ==
      0);
  REQUIRE(count("SELECT count(*) FROM jobs WHERE ended_at IS NULL") == std::ssize(book.jobs()));
}

// A job that has lost an input cannot mend its results.
void Auditor::check_outcome() {
  CHECK(count("SELECT count(*) FROM jobs WHERE ended_at IS NULL") == 0);
  CHECK(count("SELECT count(*) FROM attempts WHERE job != 0") == 0);
  CHECK_MESSAGE(count("SELECT count(*) FROM audit WHERE action = 'check'") == 0, "sound machines disagree");
  CHECK(count("SELECT count(*) FROM worker_uploads") == 0);
  for (const auto& [id, job] : jobs_) {
    if (store::state_of(master_.database(), id) != JobState::done || !is_sound(blobs_of(job.inputs)) ||
        std::ranges::any_of(job.job_inputs, std::bind_front(&Auditor::may_be_lost, this)))
      continue;
    CAPTURE(id.value);
    !has_outputs(job.app) ? check_command({job, id}) : check_app({job, id});
  }
}

// A job is not expected to mend its results once a source is gone, or cannot mend its own.
bool Auditor::may_be_lost(const std::string& job_input) const {
  const JobId source = OutputOf::parse(job_input).value().job;
  return store::has_gone(master_.database(), source) ||
         store::state_of(master_.database(), source) != JobState::done ||
         !is_sound(blobs_of(jobs_.at(source).inputs)) ||
         std::ranges::any_of(jobs_.at(source).job_inputs, std::bind_front(&Auditor::may_be_lost, this));
}

Products Auditor::right_products(JobId id, std::int64_t index) const {
  JobBrief job{jobs_.at(id), id};
  Lease lease{.index = index};
  std::vector<std::pair<JobId, std::string>> sources;
  for (const std::string& text : jobs_.at(id).job_inputs)
    sources.emplace_back(OutputOf::parse(text)->job, OutputOf::parse(text)->path);
  std::ranges::sort(sources);
  for (const auto& [source, path] : sources) {
    const bool is_own = path.starts_with('{');
    const Products made = right_products(source, is_own ? index : 1);
    (is_own ? lease.data.files : job.inputs)
        .push_back(path.ends_with("stdout") ? File{"stdout", made.stdout_parts} : made.files.at(0));
  }
  return compute(job, lease).result.products;
}

void Auditor::check_command(const JobBrief& job) {
  const JobStatus status = store::find_job(master_.database(), job.id).value();
  const std::int64_t submitted = jobs_.at(job.id).indices().size();
  REQUIRE(status.packs.total >= submitted);
  REQUIRE((status.packs.total == submitted || job.app == function_app().name));
  for (std::int64_t index = 1; index <= status.packs.total; ++index) {
    Products stored = store::find_pack(master_.database(), status, 1, index).value().products.value();
    const Products right = right_products(job.id, index);
    stored.stderr_parts = right.stderr_parts;
    REQUIRE_MESSAGE((to_json(stored) == to_json(right) && is_sound(blobs_of(stored))), "a result is wrong");
  }
}

void Auditor::check_wait(JobId job) {
  store::Database& database = master_.database();
  if (store::is_still_damaged(database, {store::DamagedRecord::Kind::plan, job})) return;
  const FeedStatus feed = store::find_feed(database, job).value();
  REQUIRE_MESSAGE((!feed.closed && store::load_plan(database, job).value().passed_pieces == feed.pieces),
                  "a job waits although it has news");
}

void Auditor::check_fed_app(JobId job) {
  const FeedStatus feed = store::find_feed(master_.database(), job).value();
  REQUIRE(feed.closed);
  Blobs blobs;
  std::vector<File> right;
  for (std::int64_t number = 0; number < feed.pieces; ++number) {
    FeedPiece piece = piece_of(job, number, blobs);
    if (!is_sound(piece.parts)) return;
    piece.parts.at(0).sha256.clear();
    right.push_back(output_of_piece({piece, number}, "", blobs));
  }
  const std::vector<File> stored = store::load_plan(master_.database(), job).value().outputs;
  REQUIRE_MESSAGE((in_any_order(stored) == in_any_order(right) && is_sound(blobs_of(stored))),
                  "the outputs of a job with a feed are wrong");
}

void Auditor::check_app(const JobBrief& job) {
  if (job.feed) return check_fed_app(job.id);
  const std::vector<File> stored = store::load_plan(master_.database(), job.id).value().outputs;
  REQUIRE_MESSAGE((are_right_outputs(job, stored) && is_sound(blobs_of(stored))),
                  "an app's outputs are wrong");
}

}  // namespace traygrid::simulation
