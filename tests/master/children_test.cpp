#include "master/store/children.hpp"

#include <doctest/doctest.h>

#include "common/protocol/program.hpp"
#include "master/store/accounts.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/ledger.hpp"
#include "master/store/plans.hpp"
#include "master/store/reopening.hpp"
#include "master/store/retention.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::store {
namespace {

struct Parenthood {
  Parenthood() {
    save_apps(database, {{.name = "whole"}, {.name = "part"}});
    asked.submission.app = "whole";
  }

  File blob_file(const std::string& name, char letter) {
    const Part blob{std::string(64, letter), 1};
    add_blob(database, blob);
    return {name, {blob}};
  }

  void plan(JobId job, const PlanOutput& output) {
    claim_result_blobs(database, {job, 1, plan_index}, {.plan = output});
    save_plan(database, {job, 1, plan_index}, output);
  }

  JobId order(JobId job, ChildOrder child) {
    plan(job, {.waits = true, .child = std::move(child)});
    return add_child(database, job).value();
  }

  JobId submit() { return add_job(database, asked).id; }

  Database database = new_database();
  NewJob asked{.owner = "ada"};
};

TEST_CASE_FIXTURE(Parenthood, "a plan can start only a built-in app, and only that of a built-in app can") {
  const auto check_refused = [&](JobId job, ChildOrder child, const char* reason) {
    CHECK_THROWS_WITH(order(job, std::move(child)), doctest::Contains(reason));
    CHECK(family_of(database, job).children.empty());
  };
  check_refused(submit(), {"command", {{"argv", std::vector<std::string>{"true"}}}}, "no such built-in app");
  check_refused(submit(), {"part", {{"speed", 1.0}}}, "has no option");
  check_refused(order(submit(), {"part"}), {"part"}, "itself started");
  make_plugin_job(asked.submission, "", blob_file("", 'a').parts.front(), {});
  check_refused(submit(), {"part"}, "only a built-in app");
}

TEST_CASE_FIXTURE(Parenthood, "a parent keeps what its child has made, even once that is deleted") {
  const JobId parent = submit();
  const JobId child = order(parent, {"part"});
  plan(child, {.figures = {{"size", 3}}, .outputs = {blob_file("map", 'b')}});
  take_child_results(database, parent, child);
  delete_job(database, child, "ada");
  while (purge_deleted_jobs(database).more) {
  }

  const PlanOutput stored = load_plan(database, parent).value();
  CHECK(stored.child_report.value().figures.at("size") == 3);
  CHECK(stored.kept.at(0).name == "job-2/map");
  CHECK(blob_size(database, std::string(64, 'b'), "ada") == 1);
  CHECK(find_job(database, parent).value().children.empty());
  CHECK_FALSE(load_job(database, parent).terms.awaited_child);
}

TEST_CASE_FIXTURE(Parenthood, "a parent that begins again from its inputs waits for no child") {
  const JobId parent = submit();
  const JobId child = order(parent, {"part"});
  CHECK(awaiting_parent(database, child) == parent);
  restart_job(database, progress_of(database, parent), {});
  CHECK_FALSE(awaiting_parent(database, child));
}

}  // namespace
}  // namespace traygrid::store
