#include <doctest/doctest.h>

#include "master/coordinator/core.hpp"
#include "master/store/accounts.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid {
namespace {

// A master with its planner alone.
class LoneMaster {
 public:
  LoneMaster() { store::reset_planner(database_); }

  CoordinatorCore& core() { return core_; }
  void run(std::function<void()> change) { REQUIRE_FALSE(core_.transact({}, {{std::move(change)}})); }

  void start_planner(const AppDescription& app) {
    session_ = std::to_string(app.version);
    const Hello hello{.session = session_, .profile = {.hardware = {.cpus = 1}}, .descriptions = {app}};
    run([&] { core_.hello(planner, hello); });
  }

  // Empty if the planner is kept waiting.
  SyncReply sync(std::vector<Result> results = {}) {
    reply_ = {};
    const auto take = [this](const auto& outcome) { reply_ = std::get<SyncReply>(outcome); };
    core_.transact({}, {core_.sync(planner, {.session = session_, .results = std::move(results)}, take)});
    return reply_;
  }

 private:
  static constexpr WorkerId planner{0};

  store::Database database_ = store::new_database();
  Activity activity_;
  CoordinatorCore core_{database_, {}, activity_, [](const std::string& /*warning*/) {}};
  std::string session_;
  SyncReply reply_;
};

TEST_CASE("a job of an app's older version begins again, with the new options at their defaults") {
  LoneMaster master;
  master.start_planner({.name = "app", .version = 1});
  JobId job;
  master.run([&] { job = master.core().submit({.submission = {{.app = "app"}}, .owner = "ada"}, {}); });
  Result step{.attempt = master.sync().leases.at(0).attempt, .outcome = Outcome::done};
  step.plan = {.packs = std::vector<PackData>(2), .state = "as version 1 keeps it"};
  SUBCASE("while it runs") {
    master.sync({step});
    master.start_planner({.name = "app", .version = 2, .options = {{.name = "padding", .fallback = "edge"}}});
  }
  SUBCASE("when it is retried") {
    master.sync({{.attempt = step.attempt, .outcome = Outcome::refused}});
    master.start_planner({.name = "app", .version = 2, .options = {{.name = "padding", .fallback = "edge"}}});
    master.run([&] { master.core().retry(job); });
  }

  const SyncReply reply = master.sync();
  REQUIRE(reply.leases.size() == 1);
  CHECK(reply.leases[0].round == 1);
  CHECK(reply.leases[0].plan.value().state.empty());
  CHECK(reply.jobs.at(0).app_version == 2);
  CHECK(reply.jobs.at(0).params.contains("padding"));
}

}  // namespace
}  // namespace traygrid
