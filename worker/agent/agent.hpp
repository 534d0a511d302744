// One session with the master: the core, and the threads, processes and folders that carry out its orders.
//
// The core belongs to the thread that calls `run`. Other threads do the waiting, and post what comes of it.
#pragma once

#include <set>

#include "worker/agent/core/core.hpp"
#include "worker/agent/master_line.hpp"
#include "worker/agent/runners.hpp"
#include "worker/agent/site.hpp"
#include "worker/update/updater.hpp"

namespace traygrid::agent {

class Agent final : private RunnerPort, private HostPort {
 public:
  // `upkeep` is called every few seconds, and when the master has a new list of URLs.
  Agent(Settings settings, Site& site, MasterClient& master, Hello hello, std::function<void()> upkeep);
  ~Agent() override;

  // Says hello, and outlasts the master's absence. Throws if it is refused.
  void greet(const std::stop_token& stop);
  // Works until `stop` is requested, or the core finds the session over. Throws if the master expels this
  // worker.
  void run(update::Updater& updater, const std::stop_token& stop);

 private:
  void start(const JobBrief& job, const Lease& lease, const runner::Seat& seat, bool late_blobs) override;
  void stop(AttemptId attempt) override { runners_.stop(attempt); }
  void set_frozen(AttemptId attempt, bool frozen) override { runners_.set_frozen(attempt, frozen); }
  void dismiss(AttemptId attempt, std::chrono::milliseconds grace) override;
  void retire_idle_of(JobId job) override { runners_.retire_idle_of(job); }

  std::optional<std::string> objection_to(const JobBrief& job, const Lease& lease) override;
  int request_survey() override { return site_.watch().request_survey(); }
  void credit_pack(const JobBrief& job, double core_seconds) override {
    site_.steward().credit_pack(job.owner, job.app, core_seconds);
  }
  void log(log::Level level, const std::string& message) override { log::write(level, message); }

  Notify notifier();
  void take_turn(const std::stop_token& stop);
  void leave();
  void heed_site();
  void heed_release_key();
  void learn_urls(const std::vector<std::string>& urls);
  void retire_runners();
  void remove_deleted_jobs();
  void report_activity();

  Settings settings_;  // With the owner's present limits.
  Site& site_;
  MasterClient& master_;
  std::function<void()> upkeep_;
  idle::Activity activity_;
  std::string release_key_;
  std::set<JobId> trusted_plugins_;
  Time next_upkeep_;
  Time next_inquiry_;
  Time next_look_for_deletions_;
  Time shrink_at_;

  TaskQueue loop_;
  OutboxFolder outbox_;
  InputStore inputs_;
  MasterLine line_;
  Runners runners_;
  Core core_;
};

}  // namespace traygrid::agent
