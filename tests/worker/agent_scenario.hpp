// The agent's core on a two-core machine, with fakes that only take note of what it orders.
#pragma once

#include <doctest/doctest.h>

#include <deque>

#include "worker/agent/core/core.hpp"

namespace traygrid::agent {

using Attempts = std::vector<AttemptId>;

struct FakeRunners final : RunnerPort {
  std::set<AttemptId> running;
  std::set<AttemptId> frozen;
  std::set<AttemptId> dismissed;

  void start(const JobBrief& /*job*/, const Lease& lease, const runner::Seat& /*seat*/,
             bool /*late*/) override {
    REQUIRE(running.insert(lease.attempt).second);
  }
  void stop(AttemptId attempt) override { running.erase(attempt); }
  void set_frozen(AttemptId attempt, bool is_frozen) override {
    is_frozen ? void(frozen.insert(attempt)) : void(frozen.erase(attempt));
  }
  void dismiss(AttemptId attempt, std::chrono::milliseconds /*grace*/) override { dismissed.insert(attempt); }
  void retire_idle_of(JobId /*job*/) override {}
};

struct FakeInputs final : InputPort {
  std::set<AttemptId> held;
  std::set<AttemptId> checked;

  void fetch(AttemptId attempt, Inputs /*inputs*/) override { held.insert(attempt); }
  bool lacks_most_of(const std::vector<Part>& /*blobs*/) override { return false; }
  void check(AttemptId attempt, Inputs /*inputs*/, bool /*has_failed*/) override { checked.insert(attempt); }
  void release(AttemptId attempt) override { held.erase(attempt); }
};

struct FakeNetwork final : NetworkPort {
  std::deque<SyncRequest> syncs;  // Those that are under way.
  std::deque<std::pair<AttemptId, Part>> uploads;
  std::vector<std::string> resupplied;

  void sync(SyncRequest request, std::chrono::milliseconds /*patience*/) override {
    syncs.push_back(std::move(request));
  }
  void upload(AttemptId attempt, const Part& blob) override { uploads.emplace_back(attempt, blob); }
  void relay(AttemptId /*attempt*/) override {}
  void cancel(AttemptId attempt) override {
    std::erase_if(uploads, [&](const auto& upload) { return upload.first == attempt; });
  }
  void resupply(const Part& blob) override { resupplied.push_back(blob.sha256); }
  std::size_t body_limit() const override { return SIZE_MAX; }
  Traffic traffic() const override { return {}; }
};

struct FakeOutbox final : OutboxPort {
  std::map<AttemptId, std::string> records;
  bool is_full = false;

  std::map<AttemptId, std::string> load() override { return records; }
  bool save(AttemptId attempt, const std::string& record) override {
    if (!is_full) records[attempt] = record;
    return !is_full;
  }
  void remove(AttemptId attempt) override { records.erase(attempt); }
};

struct FakeHost final : HostPort {
  int surveys = 0;

  std::optional<std::string> objection_to(const JobBrief& /*job*/, const Lease& /*lease*/) override {
    return {};
  }
  int request_survey() override { return ++surveys; }
  void credit_pack(const JobBrief& /*job*/, double /*core_seconds*/) override {}
  void log(log::Level /*level*/, const std::string& /*message*/) override {}
};

// Each step ends with a turn of the core, and a check of its invariants.
class Scenario {
 public:
  explicit Scenario(Role role = {}) : role_(role) { restart(); }

  FakeRunners runners;
  FakeInputs inputs;
  FakeNetwork network;
  FakeOutbox outbox;
  FakeHost host;
  Time now{std::chrono::hours(1)};
  Hardware hardware{.cpus = 2, .memory_bytes = 100, .paths = {{}}};
  JobBrief job{{.app = "command"}, JobId{1}};
  std::optional<Core> core;

  void restart() {
    runners = {};
    network = {};
    core.emplace(now, role_, Hello{.session = "s", .profile = {.name = "w", .hardware = hardware}},
                 Ports{runners, inputs, network, outbox, host});
    pass();
  }

  // Requests that have been overtaken come back empty.
  void pass(std::chrono::milliseconds time = std::chrono::milliseconds(25)) {
    core->advance(now += time);
    core->check_invariants();
    for (; network.syncs.size() > 1; network.syncs.pop_front())
      core->on_reply(now, network.syncs.front().sequence, {});
  }

  // The latest request, once there is one.
  const SyncRequest& request() {
    while (network.syncs.empty()) pass();
    return network.syncs.back();
  }

  void reply(const SyncReply& reply) {
    const std::int64_t sequence = request().sequence;
    network.syncs.clear();
    core->on_reply(now, sequence, reply);
    pass();
  }

  void refuse(Error::Kind kind) {
    const std::int64_t sequence = request().sequence;
    network.syncs.clear();
    core->on_sync_failed(now, sequence, {kind, "it will not do"});
    pass();
  }

  void lease(const Attempts& attempts, Resources resources = {.cpus = 1}) {
    SyncReply offer{.jobs = {job}};
    for (const AttemptId attempt : attempts)
      offer.leases.push_back({.attempt = attempt, .job = job.id, .resources = resources});
    reply(offer);
  }

  void end(Result result) {
    REQUIRE(runners.running.erase(result.attempt) == 1);
    core->on_result(now, std::move(result));
    pass();
  }

  // The oldest upload ends.
  void end_upload(const std::optional<Error>& error = {}) {
    REQUIRE(!network.uploads.empty());
    const auto [attempt, blob] = network.uploads.front();
    network.uploads.pop_front();
    error ? core->on_upload_failed(now, attempt, blob, *error) : core->on_uploaded(attempt, blob, {blob});
    pass();
  }

  void set_conditions(Conditions conditions) {
    conditions.offered = conditions.present = hardware;
    core->on_conditions(now, std::move(conditions));
    pass();
  }

  // The one result that the next request with any bears. Polls are answered meanwhile.
  Result report() {
    for (int polls = 0; request().results.empty(); ++polls) {
      REQUIRE_MESSAGE(polls < 1000, "no result is sent");
      reply({});
    }
    REQUIRE(request().results.size() == 1);
    return request().results.front();
  }

  template <typename State>
  bool is(AttemptId attempt) const {
    return core->packs().contains(attempt) && core->packs().at(attempt).is<State>();
  }

 private:
  Role role_;
};

inline Part blob_named(char letter, std::uint64_t size = 10) { return {std::string(64, letter), size}; }

inline Result done(AttemptId attempt, std::vector<Part> printed = {inline_part("out")}) {
  return {.attempt = attempt,
          .outcome = Outcome::done,
          .exit_code = 0,
          .runtime = std::chrono::seconds(1),
          .products = {.stdout_parts = std::move(printed)}};
}

inline bool mentions(const Result& result, std::string_view words) {
  return result.error.find(words) != std::string::npos;
}

inline constexpr AttemptId first{1};
inline constexpr AttemptId second{2};
inline constexpr AttemptId third{3};

}  // namespace traygrid::agent
