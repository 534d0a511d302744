#include "master/store/plans.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "master/store/blob_rows.hpp"
#include "master/store/leases.hpp"
#include "master/store/ledger.hpp"
#include "master/store/retention.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::store {
namespace {

// A job with the input "in". Each file is one blob of one byte, which is named by its contents.
struct StoredJob {
  StoredJob() {
    NewJob job{.owner = "ada"};
    job.submission.app = "app";
    job.submission.inputs = {file("in")};
    id = add_job(database, job).id;
  }

  File file(const std::string& contents, const std::string& name = "") {
    add_blob(database, {contents, 1});
    return {name.empty() ? contents : name, {{contents, 1}}};
  }

  void plan(const PlanOutput& output) {
    const PackId step{id, ++round, plan_index};
    claim_result_blobs(database, step, {.plan = output});
    save_plan(database, step, output);
  }

  void compute(const File& made) {
    claim_result_blobs(database, {id, round, 1}, {.products = {.files = {made}}});
  }

  std::string blobs_left() {
    free_spent_blobs(database);
    const auto blobs = database.all<std::string>("SELECT sha256 FROM blobs ORDER BY sha256");
    CHECK(bytes_owned_by(database, "ada") == blobs.size());
    return fmt::format("{}", fmt::join(blobs, " "));
  }

  Database database = new_database();
  JobId id;
  int round = 0;
};

TEST_CASE_FIXTURE(StoredJob, "a file stays until no later step can name it") {
  plan({.packs = {{.files = {file("reference")}}}, .kept = {file("poses")}});
  compute(file("partial"));
  CHECK(blobs_left() == "in partial poses reference");
  plan({.packs = {{.files = {file("partial")}}}, .kept = {file("poses")}});
  compute(file("sum"));
  CHECK(blobs_left() == "in partial poses sum");
  plan({.kept = {file("poses")}, .outputs = {file("sum")}});
  CHECK(blobs_left() == "in sum");
}

TEST_CASE_FIXTURE(StoredJob, "outputs add up, replace those of their name, and outlast a cancellation") {
  plan({.packs = {{}}, .outputs = {file("first"), file("coarse", "map")}});
  plan({.packs = {{.files = {file("reference")}}}, .outputs = {file("fine", "map")}});
  keep_only_outputs(database, id);
  const std::vector<File> outputs = load_plan(database, id)->outputs;
  CHECK(to_json(outputs) == to_json(std::vector{file("first"), file("fine", "map")}));
  CHECK(blobs_left() == "fine first in");
}

TEST_CASE_FIXTURE(StoredJob, "a working file that equals an input does not take the input with it") {
  plan({.packs = {{}}});
  compute(file("in", "copy"));
  plan({});
  CHECK(blobs_left() == "in");
}

}  // namespace
}  // namespace traygrid::store
