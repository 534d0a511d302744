// A worker: the agent's real core, with simulated runners, disk and network. The one with the number 0 is the
// master's own.
//
// It checks that the core keeps its invariants, that each result which it sends as done is the right one, and
// that no pack is reported as failed for a fault of the machine's.
#pragma once

#include "tests/master/simulation/master.hpp"
#include "tests/master/simulation/program.hpp"
#include "worker/agent/core/core.hpp"

namespace traygrid::simulation {

struct Fate {
  Time runtime{};
  bool fails = false;
  bool is_unacceptable = false;  // The master refuses any request that bears its result.
  std::string flaw;              // Unless it is empty, the result is wrong in a way that depends on it.
};

// What the lab does for a machine.
struct Surroundings {
  std::function<Fate(const Lease&)> fate_of;
  // Calls its argument never, once or twice, now or later; but not before it has returned.
  std::function<void(const std::function<void()>&)> transmit;
  // The master has said that it accepted this result.
  std::function<void(const PackId&, const Result&)> note_accepted;
};

class Machine final : agent::RunnerPort,
                      agent::InputPort,
                      agent::NetworkPort,
                      agent::OutboxPort,
                      agent::HostPort {
 public:
  Machine(WorkerId id, int cpus, Master& master, Surroundings lab)
      : id_(id), cpus_(cpus), master_(master), lab_(std::move(lab)) {}

  // Files by their paths: cache/BLOB, outbox/ATTEMPT.json and outbox/ATTEMPT/BLOB. They outlast a crash, and
  // may be changed or removed between any two calls.
  std::map<std::string, std::string> disk;
  bool is_disk_full = false;
  // These are read when it starts.
  MachineMarks marks;
  bool has_gpu = false;
  Share share{"/lab"};

  WorkerId id() const { return id_; }
  bool is_running() const { return core_.has_value(); }
  bool holds_packs() const { return core_ && !core_->packs().empty(); }

  // It stays down if the master does not welcome it.
  void start_up(Time now);
  void shut_down();
  void crash();
  void set_owner_present(bool present);
  // Lets packs compute, and blobs travel, for one step that ends now.
  void advance(Time now, Time step);

 private:
  using Task = std::function<void()>;
  using Respond = std::function<void(Task)>;

  struct Runner {
    JobBrief job;
    Lease lease;
    Fate fate;
    Time spent{};
    bool frozen = false;
    bool dismissed = false;
  };
  struct Call {
    AttemptId attempt;  // Of an upload.
    Time deadline;
    std::function<void(const Error&)> fail;
  };
  // What an attempt should report. No fault reaches this.
  struct Truth {
    PackId pack;
    Result result;
    Fate fate;
  };

  void start(const JobBrief& job, const Lease& lease, const runner::Seat& seat, bool late_blobs) override;
  void stop(AttemptId attempt) override { runners_.erase(attempt); }
  void set_frozen(AttemptId attempt, bool frozen) override { runners_.at(attempt).frozen = frozen; }
  void dismiss(AttemptId attempt, Time /*grace*/) override { runners_.at(attempt).dismissed = true; }
  void retire_idle_of(JobId /*job*/) override {}

  void fetch(AttemptId attempt, agent::Inputs inputs) override {
    fetches_[attempt] = std::move(inputs.blobs);
  }
  bool lacks_most_of(const std::vector<Part>& blobs) override { return !is_cached(blobs.front()); }
  void check(AttemptId attempt, agent::Inputs inputs, bool has_failed) override;
  void release(AttemptId attempt) override;

  void sync(SyncRequest request, Time patience) override;
  void upload(AttemptId attempt, const Part& blob) override { uploads_.emplace(attempt, blob); }
  void relay(AttemptId /*attempt*/) override {}
  void cancel(AttemptId attempt) override;
  void resupply(const Part& blob) override;
  std::size_t body_limit() const override { return SIZE_MAX; }
  Traffic traffic() const override { return {}; }

  std::map<AttemptId, std::string> load() override;
  bool save(AttemptId attempt, const std::string& record) override;
  void remove(AttemptId attempt) override;

  std::optional<std::string> objection_to(const JobBrief& /*job*/, const Lease& /*lease*/) override {
    return {};
  }
  int request_survey() override { return 0; }
  void credit_pack(const JobBrief& /*job*/, double /*core_seconds*/) override {}
  void log(log::Level /*level*/, const std::string& /*message*/) override {}

  agent::Time clock() const;
  Hardware hardware() const;
  bool is_planner() const { return id_ == WorkerId{0}; }
  std::optional<std::string> read_sound(const std::string& path, const Part& blob) const;
  bool is_cached(const Part& blob) const { return read_sound("cache/" + blob.sha256, blob).has_value(); }
  void take_turn();
  void call(Call call, const std::function<void(const Respond&)>& serve);
  void check_report(const Result& result) const;
  void take_reply(const SyncRequest& request, const SyncReply& reply);
  void send_blob(AttemptId attempt, const Part& blob);
  bool go_on_fetching(AttemptId attempt, const std::vector<Part>& blobs);
  std::optional<Output> end_of(const Runner& runner);
  void run_packs(Time step);

  WorkerId id_;
  int cpus_;
  Master& master_;
  Surroundings lab_;
  Time now_{};
  int sessions_ = 0;
  int calls_made_ = 0;
  std::map<AttemptId, Truth> truths_;

  // A crash loses these.
  std::optional<agent::Core> core_;
  std::map<AttemptId, Runner> runners_;
  std::map<AttemptId, std::vector<Part>> fetches_;
  std::map<AttemptId, bool> checks_;
  std::multimap<AttemptId, Part> uploads_;
  std::map<int, Call> calls_;
};

}  // namespace traygrid::simulation
