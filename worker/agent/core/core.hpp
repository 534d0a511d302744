// All that the agent decides: which pack runs where and when, what becomes of its result, and what the master
// is told. It has no threads, sockets, clock or disk. Events go in through the handlers, each with the
// present time, and orders go out through the ports.
//
// The caller calls `advance` after any number of events, and when the time that it last returned has come.
#pragma once

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "worker/agent/core/link.hpp"
#include "worker/agent/core/pack.hpp"
#include "worker/agent/core/ports.hpp"
#include "worker/agent/core/seating.hpp"

namespace traygrid::agent {

// What the machine's owner allows, and what its hardware can do.
struct Conditions {
  std::optional<Withholding> withheld;
  bool needs_room = false;  // Memory or disk is short, so freezing packs is not enough.
  bool is_cooling = false;  // Cores are held back only until the processor has cooled.
  bool always_on = true;
  Hardware offered;
  Hardware present;                        // This includes what the owner keeps back.
  int survey = 0;                          // The number of the last survey of the GPUs that has ended.
  int driver_changes = 0;                  // How often the drivers have changed or the machine has slept.
  std::optional<std::string> release_key;  // As in the profile.

  // Whether packs must stop, and not only be the last.
  bool stops_packs() const { return withheld && !withheld->lets_packs_finish; }
};

struct Role {
  bool planner = false;  // The master's own worker, which asks for each blob as it reads it.
  bool pilot = false;
  std::optional<Time> term_ends;
};

class Core {
 public:
  // Takes up the results that an earlier run has left in the outbox.
  Core(Time now, Role role, Hello hello, Ports ports);

  // The master must have welcomed this before the first `advance`.
  Hello hello() const;
  Time advance(Time now);

  void on_reply(Time now, std::int64_t sequence, const SyncReply& reply);
  void on_sync_failed(Time now, std::int64_t sequence, const Error& error);
  // The request was too large for something on the way.
  void on_sync_capped(Time now, std::int64_t sequence, const Error& error);
  void on_conditions(Time now, Conditions conditions);
  void on_inputs_ready(Time now, AttemptId attempt);
  // `lost_blob` is the one that the master could not supply, if that is the cause.
  void on_inputs_failed(Time now, AttemptId attempt, std::string error, std::string lost_blob = {});
  void on_result(Time now, Result result);
  void on_inputs_checked(Time now, AttemptId attempt, bool sound);
  void on_checkpoint_refused(Time now, AttemptId attempt, const std::string& reason);
  void on_uploaded(AttemptId attempt, const Part& blob, std::vector<Part> pieces);
  void on_upload_failed(Time now, AttemptId attempt, const Part& blob, const Error& error);
  // A blob in the outbox is missing or damaged.
  void on_result_damaged(Time now, AttemptId attempt, const std::string& damage);

  // No more packs begin, as when a release is ready.
  void wind_down() { winding_down_ = true; }
  // True once it has wound down, or the master has long refused every request and no pack would be lost.
  bool is_session_over() const;
  // Why the master has ended the session: the worker is revoked, or another has its credential.
  const std::optional<Error>& expulsion() const { return expulsion_; }

  // To leave, call `begin_leaving`, go on for as long as `delays_leaving`, and then send `farewell`.
  void begin_leaving(Time now);
  bool delays_leaving(Time now) const;
  SyncRequest farewell(Time now);
  // Writes the results that are in memory only, before the core goes.
  void save_results(Time now) { save_due(now, Time::max()); }

  const std::map<AttemptId, Pack>& packs() const { return packs_; }
  const JobBrief& job_of(const Pack& pack) const { return jobs_.at(pack.lease().job).brief; }
  bool is_in_touch() const { return link_.is_in_touch(); }
  // Asserts what holds between any two calls. It is for tests, as it takes longer than a turn.
  void check_invariants() const;

 private:
  struct KnownJob {
    JobBrief brief;  // Without a command's software among the inputs.
    std::optional<File> software;
    std::set<std::string> input_blobs;  // Those that are fetched, and not read in place.
    std::map<int, std::vector<std::string>> gpus_of_shards;
    std::map<PackId, int> times_damaged;
    PathFailures path_failures;
  };

  template <typename... States>
  bool has_pack() const {
    return std::ranges::any_of(packs_, [](const auto& pack) { return pack.second.template is<States...>(); });
  }
  // Null unless the attempt is held, and in one of these states.
  template <typename... States>
  Pack* find(AttemptId attempt) {
    const auto found = packs_.find(attempt);
    return found != packs_.end() && found->second.is<States...>() ? &found->second : nullptr;
  }

  // core.cpp talks to the master.
  Time sync_if_due(Time now);
  SyncRequest compose(Time now) const;
  std::vector<AttemptId>& list_for(const Pack& pack, Holdings& holdings) const;
  bool take_failure(std::int64_t sequence, const Error& error, bool refused);
  void take_lease(Time now, const Lease& lease);
  void obey(Time now, const SyncReply& reply);
  void forget(AttemptId attempt);
  void forget_idle_jobs();
  bool is_well_stocked() const;

  // core_inputs.cpp brings a pack's inputs here, and has them checked once they have been read.
  void learn_job(const JobBrief& brief);
  Inputs inputs_of(const Lease& lease) const;
  void fetch_inputs(Pack& pack);
  bool check_inputs(const Pack& pack, const Result& result);
  void note_damage(Time now, Pack& pack, std::string_view damage);

  // core_running.cpp seats, runs and interrupts packs.
  void start_what_fits(Time now);
  void seat(Pack& pack, const std::set<std::string>& taken_gpus);
  bool fits(const Lease& lease) const;
  void make_room(Time now);
  void freeze(Pack& pack, bool by_master);
  bool saves_state(const Pack& pack) const;
  void hand_back(Time now, Pack& pack, std::chrono::milliseconds grace);
  void enforce_timeouts(Time now);
  void settle_verdict(Time now, Pack& pack);
  bool tries_another_path(const Pack& pack, const PendingVerdict& failure);

  // core_results.cpp keeps results, and gets them to the master.
  void load_results(Time now);
  void finish(Time now, Pack& pack, Result result);
  void replace_result(Time now, Pack& pack, Result result);
  void save(Time now, KeptResult& kept);
  void save_due(Time now, Time horizon);
  void start_uploads(Time now);
  std::vector<AttemptId> choose_batch(Time now) const;
  void take_receipt(Time now, const Receipt& receipt);
  void note_refusal(Time now, const std::string& reason);

  Role role_;
  WorkerProfile profile_;
  Hello hello_;  // As it was at the start.
  Ports ports_;
  Conditions conditions_;
  Link link_;
  std::map<JobId, KnownJob> jobs_;
  std::map<AttemptId, Pack> packs_;
  std::set<JobId> jobs_with_runners_;  // Of apps, which hold memory between packs.
  Time next_retry_;                    // Of any upload that has failed.
  bool winding_down_ = false;
  std::optional<Time> leaves_by_;
  std::optional<Error> expulsion_;
};

}  // namespace traygrid::agent
