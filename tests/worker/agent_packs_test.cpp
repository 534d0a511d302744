// How the agent's core runs packs, and judges their results.

#include "tests/worker/agent_scenario.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

const Conditions owner_present{.withheld = Withholding{.reason = "in use"}};

void give_input(Scenario& lab, const char* app) {
  lab.job.app = app;
  lab.job.inputs = {{"scan", {blob_named('a')}}};
}

void begin_with_input(Scenario& lab, AttemptId attempt) {
  lab.lease({attempt});
  lab.core->on_inputs_ready(lab.now, attempt);
  lab.pass();
}

TEST_CASE("packs beyond the cores wait, and a result is kept until its receipt") {
  Scenario lab;
  lab.lease({first, second, third});
  CHECK(lab.request().holdings == Holdings{.queued = {third}, .running = {first, second}});
  lab.end(done(first));
  CHECK(lab.runners.running == std::set{second, third});
  CHECK(lab.report().attempt == first);
  CHECK(lab.outbox.records.contains(first));
  lab.reply({.receipts = {{first, Verdict::accepted}}});
  CHECK(lab.outbox.records.empty());
  CHECK(lab.request().holdings == Holdings{.running = {second, third}});
}

TEST_CASE("a lease that comes twice is run once") {
  Scenario lab;
  lab.lease({first});
  lab.end(done(first));
  lab.lease({first});
  CHECK(lab.runners.running.empty());
  CHECK(lab.report().outcome == Outcome::done);
}

TEST_CASE("a pack holds its seat while its inputs come, and a recall then leaves it alone") {
  Scenario lab;
  give_input(lab, "command");
  lab.lease({first, second}, {.cpus = 2});
  CHECK(lab.runners.running.empty());
  lab.reply({.recall = {first, second}});
  CHECK(lab.is<Seated>(first));
  CHECK(lab.report().attempt == second);
  CHECK(!lab.report().begun);
  CHECK(lab.inputs.held == std::set{first});
}

TEST_CASE("the owner's return freezes commands and hands back what has not begun") {
  Scenario lab;
  lab.lease({first, second}, {.cpus = 2});
  lab.set_conditions(owner_present);
  CHECK(lab.runners.frozen == std::set{first});
  CHECK(lab.request().holdings == Holdings{.frozen = {first}});
  CHECK(lab.report().outcome == Outcome::returned);
  lab.set_conditions({});
  CHECK(lab.is<Running>(first));
  CHECK(lab.runners.frozen.empty());
}

TEST_CASE("a pack that the master has frozen stays so until the master thaws it") {
  Scenario lab;
  lab.lease({first});
  lab.reply({.freeze = {first}});
  lab.set_conditions(owner_present);
  lab.set_conditions({});
  CHECK(lab.runners.frozen == std::set{first});
  lab.reply({.thaw = {first}});
  CHECK(lab.runners.frozen.empty());
}

TEST_CASE("an evicted pack keeps its seat while it saves its state, but not for ever") {
  Scenario lab;
  lab.job.checkpoint = {"state"};
  lab.lease({first, second}, {.cpus = 2});
  lab.reply({.evict = {first}});
  CHECK(lab.runners.dismissed == std::set{first});
  CHECK(lab.request().holdings == Holdings{.queued = {second}, .uploading = {first}});
  lab.pass(11min);
  lab.pass();
  CHECK(lab.report().outcome == Outcome::returned);
  CHECK(lab.runners.running == std::set{second});
}

TEST_CASE("a checkpoint that the master refuses fails its pack") {
  Scenario lab;
  lab.lease({first});
  lab.core->on_checkpoint_refused(lab.now, first, "too many files");
  CHECK(lab.runners.running.empty());
  CHECK(lab.report().outcome == Outcome::failed);
  CHECK(mentions(lab.report(), "too many files"));
}

TEST_CASE("a failure on a GPU counts only if the card proves sound") {
  Scenario lab;
  lab.hardware.gpus = {{.identity = "card"}};
  lab.hardware.paths.push_back({.backend = Backend::cuda, .gpu = true, .identity = "card"});
  lab.set_conditions({});
  lab.lease({first}, {.cpus = 1, .gpus = 1});
  lab.end({.attempt = first, .error = "exit status 1", .exit_code = 1});
  CHECK(lab.request().holdings == Holdings{.uploading = {first}});
  SUBCASE("sound") {
    lab.set_conditions({.survey = 1});
    CHECK(lab.report().outcome == Outcome::failed);
  }
  SUBCASE("its driver has changed") {
    lab.set_conditions({.survey = 1, .driver_changes = 1});
    CHECK(lab.report().outcome == Outcome::returned);
  }
}

TEST_CASE("a command whose core is shed for heat is frozen, and goes on when there is one") {
  Scenario lab;
  lab.lease({first, second});
  lab.hardware.cpus = 1;
  lab.set_conditions({.is_cooling = true});
  CHECK(lab.runners.frozen == std::set{second});
  lab.end(done(first));
  CHECK(lab.is<Running>(second));
}

TEST_CASE("a pilot drops a result that the signal to stop may have shaped") {
  Scenario lab({.pilot = true});
  lab.lease({first});
  lab.end(done(first));
  lab.core->begin_leaving(lab.now);
  lab.pass(2s);
  CHECK(!lab.core->delays_leaving(lab.now));
  const SyncRequest farewell = lab.core->farewell(lab.now);
  CHECK(farewell.results.empty());
  CHECK(farewell.holdings == Holdings{});
}

TEST_CASE("an app's result counts only once its inputs have proved sound") {
  Scenario lab;
  give_input(lab, "fbp");
  begin_with_input(lab, first);
  lab.end(done(first));
  CHECK(lab.inputs.checked == std::set{first});
  CHECK(lab.request().results.empty());
  CHECK(lab.outbox.records.empty());
  lab.core->on_inputs_checked(lab.now, first, true);
  CHECK(lab.report().outcome == Outcome::done);
  CHECK(lab.inputs.held.empty());
}

TEST_CASE("damaged inputs cost a pack nothing, until it has met them five times") {
  Scenario lab;
  give_input(lab, "fbp");
  for (AttemptId attempt = first; attempt.value <= 5; ++attempt.value) {
    begin_with_input(lab, attempt);
    lab.end(done(attempt));
    lab.core->on_inputs_checked(lab.now, attempt, false);
    CHECK(lab.report().outcome == (attempt.value == 5 ? Outcome::failed : Outcome::returned));
    CHECK(lab.report().products.stdout_parts.empty());
    lab.reply({.receipts = {{attempt, Verdict::accepted}}});
  }
}

TEST_CASE("a pack whose folders were removed goes back") {
  Scenario lab;
  lab.lease({first});
  lab.end({.attempt = first, .error = std::string(folders_removed)});
  CHECK(lab.report().outcome == Outcome::returned);
}

TEST_CASE("a pack whose input the master has lost says which") {
  Scenario lab;
  give_input(lab, "command");
  lab.lease({first});
  lab.core->on_inputs_failed(lab.now, first, "it is damaged", blob_named('a').sha256);
  CHECK(lab.report().outcome == Outcome::failed);
  CHECK(lab.report().lost_blob == blob_named('a').sha256);
}

TEST_CASE("winding down lets running packs finish, and begins no more") {
  Scenario lab;
  lab.lease({first, second}, {.cpus = 2});
  lab.core->wind_down();
  lab.end(done(first));
  CHECK(lab.runners.running.empty());
  CHECK(!lab.core->is_session_over());
  lab.reply({.receipts = {{first, Verdict::accepted}}});
  CHECK(lab.core->is_session_over());
  CHECK(!lab.core->farewell(lab.now).results.at(0).begun);
}

}  // namespace
}  // namespace traygrid::agent
