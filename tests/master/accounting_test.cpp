#include <doctest/doctest.h>

#include <numeric>

#include "master/coordinator/core.hpp"
#include "master/store/accounts.hpp"
#include "master/store/allotments.hpp"
#include "master/store/people.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::milliseconds;

constexpr store::WallTime a_midnight = days(20'000);
constexpr milliseconds heartbeat = 30s;
constexpr double hour = 3600;

// A master with one worker of four cores, on clocks that the test moves.
class MeteredGrid {
 public:
  MeteredGrid() {
    restart();
    run([&] { worker_ = store::add_worker(database, std::nullopt); });
    hello();
  }

  void run(std::function<void()> change) { REQUIRE_FALSE(core->transact(now_, {{std::move(change)}}, wall)); }

  // As after a crash: nothing is written first.
  void restart() {
    core.emplace(database, scheduler::Settings{4 * heartbeat}, activity_, [](const std::string& /*text*/) {});
  }

  // The worker has started afresh.
  void hello() {
    holdings = {};
    const WorkerProfile profile{.name = "desk", .hardware = {.cpus = 4, .memory_bytes = 1 << 30}};
    run([&] { core->hello(worker_, {.session = "s", .profile = profile}); });
  }

  void sync(std::vector<Result> results = {}) {
    for (const Result& result : results) std::erase(holdings.running, result.attempt);
    const auto take = [this](const CoordinatorCore::SyncOutcome& outcome) {
      if (!std::holds_alternative<SyncReply>(outcome)) return;
      for (const Lease& lease : std::get<SyncReply>(outcome).leases)
        holdings.running.push_back(lease.attempt);
    };
    const SyncRequest request{.session = "s", .holdings = holdings, .results = std::move(results)};
    REQUIRE_FALSE(core->transact(now_, {core->sync(worker_, request, take)}, wall));
  }

  // Starts a job with one pack, which takes all four cores.
  AttemptId start(const std::string& owner = "ada") {
    store::NewJob submitted{.submission = {{.app = "command", .needs = {.cpus = 4}}}, .owner = owner};
    run([&] { job = core->submit(submitted, {}); });
    sync();
    REQUIRE(holdings.running.size() == 1);
    return holdings.running.front();
  }

  void pass(milliseconds time, bool worker_calls = true) {
    for (; time > 0ms; time -= heartbeat) {
      now_ += heartbeat;
      wall += heartbeat;
      worker_calls ? sync() : run([] {});
    }
  }

  void save_checkpoint(AttemptId attempt, milliseconds runtime) {
    run([&] { REQUIRE(core->save_checkpoint(worker_, {attempt, {{.name = "state"}}, runtime})); });
  }

  UsageReport report(UsageBy by = UsageBy::user, milliseconds age = days(30)) {
    run([&] { core->store_compute_time(); });
    return store::report_usage(database, {by, wall - age, wall});
  }

  UsageTotal total() { return report().items.at(0); }

  store::Database database = store::new_database();
  store::WallTime wall = a_midnight;
  Holdings holdings;
  JobId job;
  std::optional<CoordinatorCore> core;

 private:
  Activity activity_;
  scheduler::Time now_{};
  WorkerId worker_;
};

Result done(AttemptId attempt, milliseconds runtime) {
  return {.attempt = attempt, .outcome = Outcome::done, .runtime = runtime};
}

TEST_CASE_FIXTURE(MeteredGrid, "a long pack counts while it runs, in the days in which it does") {
  wall += 12h;
  const AttemptId attempt = start();
  pass(18h);
  CHECK(total().core_seconds == 4 * 18 * hour);
  CHECK(total().packs == 0);

  sync({done(attempt, 18h)});
  const std::vector<double> by_day = report().series.at(0).core_seconds;
  CHECK(std::vector(by_day.end() - 3, by_day.end()) == std::vector{0.0, 4 * 12 * hour, 4 * 6 * hour});
  CHECK(report(UsageBy::user, 1h).items.at(0).core_seconds == 4 * hour);
  const UsageTotal of_worker = report(UsageBy::worker).items.at(0);
  CHECK(of_worker.name == "desk");
  CHECK(of_worker.core_seconds == 4 * 18 * hour);
  CHECK(of_worker.packs == 1);
}

TEST_CASE_FIXTURE(MeteredGrid,
                  "a short pack counts by its worker's word, and once however often it is told") {
  const AttemptId attempt = start();
  sync({done(attempt, 250ms), done(attempt, 250ms)});
  restart();
  sync({done(attempt, 250ms)});
  CHECK(total().core_seconds == 1);
  CHECK(total().packs == 1);
}

TEST_CASE_FIXTURE(MeteredGrid, "a master that was away adds that time where it belongs, and none twice") {
  const AttemptId attempt = start();
  pass(10min);
  restart();
  wall += 30min;
  sync();
  pass(20min);
  sync({done(attempt, 1h)});
  CHECK(total().core_seconds == 4 * hour);
  CHECK(report(UsageBy::user, 20min).items.at(0).core_seconds == 4 * 20 * 60);
}

TEST_CASE_FIXTURE(MeteredGrid, "a transaction that fails counts nothing") {
  const AttemptId attempt = start();
  pass(10min);
  const auto failure = core->transact(
      10min,
      {core->sync({1}, {.session = "s", .results = {done(attempt, 11min)}}, [](const auto& /*outcome*/) {}),
       {[] { throw store::Failure("its disk failed"); }}},
      wall);
  REQUIRE(failure);
  sync({done(attempt, 11min)});
  CHECK(total().core_seconds == 4 * 11 * 60);
  CHECK(total().packs == 1);
}

TEST_CASE_FIXTURE(MeteredGrid, "frozen time is no use") {
  const AttemptId attempt = start();
  pass(10min);
  run([&] { core->steer(scheduler::Pause{job}); });
  holdings = {.frozen = {attempt}};
  pass(1h);
  CHECK(total().core_seconds == 4 * 10 * 60);

  run([&] { core->steer(scheduler::Resume{job}); });
  sync();
  holdings = {.running = {attempt}};
  pass(5min);
  sync({done(attempt, 15min)});
  CHECK(total().core_seconds == 4 * 15 * 60);
  CHECK(total().lost_core_seconds == 0);
}

TEST_CASE_FIXTURE(MeteredGrid, "work is lost from the last checkpoint on, unless it was only cancelled") {
  const AttemptId attempt = start();
  pass(10min);
  double lost_minutes = 10;
  SUBCASE("when it is handed back") { sync({{.attempt = attempt, .outcome = Outcome::returned}}); }
  SUBCASE("when it is handed back with a checkpoint") {
    Result result{.attempt = attempt, .outcome = Outcome::returned, .runtime = 10min};
    result.products.files = {{.name = "state"}};
    sync({result});
    lost_minutes = 0;
  }
  SUBCASE("when its worker restarts, after a checkpoint and a restart of the master") {
    save_checkpoint(attempt, 7min);
    total();
    restart();
    hello();
    lost_minutes = 3;
  }
  SUBCASE("when it is cancelled") {
    run([&] { core->steer(scheduler::Cancel{job}); });
    lost_minutes = 0;
  }
  CHECK(total().core_seconds == 4 * 10 * 60);
  CHECK(total().lost_core_seconds == 4 * lost_minutes * 60);
  CHECK(total().packs == 0);
}

TEST_CASE_FIXTURE(MeteredGrid, "a silent worker's time stops, and is lost unless it brings its result") {
  const AttemptId attempt = start();
  pass(10min - heartbeat);
  pass(1h, false);
  CHECK(total().core_seconds == 4 * 10 * 60);
  SUBCASE("it comes back without") {
    hello();
    CHECK(total().lost_core_seconds == 4 * 10 * 60);
    CHECK(report(UsageBy::user, 30min).items.empty());
  }
  SUBCASE("it has computed on") {
    sync({done(attempt, 1h)});
    CHECK(total().core_seconds == 4 * hour);
    CHECK(total().lost_core_seconds == 0);
  }
}

TEST_CASE_FIXTURE(MeteredGrid, "a worker cannot charge a user with years") {
  sync({done(start(), milliseconds::max())});
  CHECK(total().core_seconds == 4 * 7 * 24 * hour);
}

TEST_CASE_FIXTURE(MeteredGrid, "time stays with the group in which it was spent") {
  for (const char* group : {"", "cryo", "pet", "pet"}) {
    run([&] { store::save_allotment(database, "ada", {.group = group}); });
    sync({done(start(), 1s)});
  }
  const std::vector<UsageTotal> groups = report(UsageBy::group).items;
  REQUIRE(groups.size() == 3);
  CHECK(groups[0].name == "pet");
  CHECK(groups[0].packs == 2);
  CHECK(groups[1].name == "(no group)");
}

TEST_CASE_FIXTURE(MeteredGrid,
                  "the next holder of a name inherits no time, not even that of a running pack") {
  start("alex");
  pass(10min);
  run([&] {
    core->rewrite([](store::Database& stored) {
      return store::vacate_name(stored, "alex", "admin").concerns_scheduler;
    });
  });
  pass(10min);
  REQUIRE(report().items.size() == 1);
  CHECK(total().name == "alex (former)");
  CHECK(total().core_seconds == 4 * 20 * 60);
}

TEST_CASE("recent use fades by its half-life, and a GPU counts as several cores") {
  store::Database database = store::new_database();
  const auto add = [&](const std::string& user, milliseconds age, store::ComputeTime time) {
    store::add_compute_time(database, user, store::period_of(a_midnight - age, a_midnight), time);
  };
  add("ada", 1min, {.cores = 1000s});
  add("bob", scheduler::use_half_life, {.gpus = 1000s});
  add("eve", days(30), {.cores = 1000s});
  const auto use = store::recent_use(database, a_midnight);
  CHECK(use.at("ada") == doctest::Approx(1000).epsilon(0.01));
  CHECK(use.at("bob") == doctest::Approx(500 * scheduler::cores_per_gpu).epsilon(0.07));
  CHECK_FALSE(use.contains("eve"));
}

TEST_CASE("five years of use take few rows, and lose nothing") {
  store::Database database = store::new_database();
  store::WallTime now = a_midnight;
  std::int64_t packs = 0;
  const auto compute = [&](milliseconds time, milliseconds between_packs) {
    for (const store::WallTime end = now + time; now < end; now += between_packs) {
      store::add_compute_time(database, "ada", store::period_of(now, now), {.cores = 1s, .packs = 1});
      if (++packs % 10 == 0) store::merge_old_periods(database, now);
    }
  };
  database.begin();
  compute(days(5 * 365), days(1));
  compute(days(10), 1h);
  compute(4h, 1min);
  database.commit();

  CHECK(database.one<int>("SELECT count(*) FROM compute_time").value() < 850);
  const UsageReport report = store::report_usage(database, {UsageBy::user, {}, now});
  CHECK(report.items.at(0).packs == packs);
  const std::vector<double>& steps = report.series.at(0).core_seconds;
  CHECK(std::reduce(steps.begin(), steps.end()) == static_cast<double>(packs));
}

}  // namespace
}  // namespace traygrid
