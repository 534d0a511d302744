// The life of each pack on this worker: queued, seated, computed by a runner, perhaps frozen for a while, and
// then left to the outbox.
//
// All state belongs to the thread that calls `run`. Other threads do the waiting, and post what comes of it.
#pragma once

#include <set>
#include <thread>

#include "worker/agent/blob_cache.hpp"
#include "worker/agent/link.hpp"
#include "worker/agent/outbox.hpp"
#include "worker/agent/relay.hpp"
#include "worker/agent/runners.hpp"
#include "worker/agent/site.hpp"
#include "worker/update/updater.hpp"

namespace traygrid::agent {

class Agent {
 public:
  // `urls_changed` is called when the master has a new list of URLs.
  Agent(Settings settings, Site& site, MasterClient& master, Hello hello, std::function<void()> urls_changed);
  ~Agent();

  // Works until `stop` is requested, or a release is ready and the packs that had begun are handed in. Throws
  // if the master refuses this worker.
  void run(update::Updater& updater, const std::stop_token& stop);

 private:
  struct KnownJob {
    JobBrief brief;  // Without a command's software among the inputs.
    std::optional<File> software;
    bool has_unvetted_plugin = false;
    std::set<std::string> input_blobs;  // Those that are fetched, and not read in place.
    std::map<int, std::vector<std::string>> gpus_of_shards;
  };
  struct Held {
    Lease lease;
    std::optional<runner::Seat> seat;  // Nothing while it is queued or frozen.
    bool frozen = false;
    bool has_inputs = false;
    bool needs_no_wait = false;  // It can begin without them, and read each as it arrives.
    BlobCache::Hold inputs;
    Software software;
    std::optional<TaskQueue::Clock::time_point> started;
    std::optional<TaskQueue::Clock::time_point> dismissed;  // It keeps its seat until it has saved its state.
    int upheavals = 0;                                      // Of the hardware, when it was seated.
    std::stop_source stop;
  };
  // A failure on a GPU, which counts only once a survey has cleared the card; or a pilot's result, which
  // counts only if no signal to stop follows at once.
  struct Doubt {
    Result result;
    runner::Seat seat;
    int upheavals = 0;
    std::optional<int> survey;
    TaskQueue::Clock::time_point due;
  };

  void take_turn(const std::stop_token& stop);
  void leave();
  SyncRequest compose() const;
  void receive(const SyncReply& reply);
  void take_lease(const Lease& lease);
  void obey(const SyncReply& reply);
  void start_what_fits();
  void seat(Held& pack, const std::set<std::string>& taken_gpus);
  void enforce_timeouts();
  void retire_runners();
  void finish(Result result);
  void drop(AttemptId attempt);
  void forget_idle_jobs();
  bool is_well_stocked() const;
  bool has_wound_down() const;

  // In agent_inputs.cpp.
  void learn_job(const JobBrief& brief);
  std::optional<std::string> objection_to(const Lease& lease);
  std::vector<Part> blobs_to_fetch(const Lease& lease) const;
  void fetch_inputs(Held& pack);

  // In agent_site.cpp.
  void heed_site();
  bool fits(const Lease& lease) const;
  void make_room();
  bool saves_state(const Held& pack) const;
  void hand_back(Held& pack, std::chrono::milliseconds grace);
  void take_result(Result result);
  void settle_doubts();
  void report_activity();

  Settings settings_;  // With the owner's present limits.
  Site& site_;
  idle::Ruling ruling_;
  hardware::Watch::View view_;
  idle::Activity activity_;
  MasterClient& master_;
  Hello hello_;
  std::function<void()> urls_changed_;
  std::vector<std::string> urls_;

  std::optional<BlobCache> cache_;  // The master's own worker may need none.
  std::optional<SoftwareStore> software_;
  TaskQueue loop_;
  std::map<JobId, KnownJob> jobs_;
  TaskQueue::Clock::time_point next_inquiry_;
  TaskQueue::Clock::time_point shrink_at_;
  std::map<AttemptId, Held> held_;
  std::map<AttemptId, Doubt> doubts_;
  std::set<JobId> jobs_with_runners_;  // Of apps, which hold memory between packs.
  Outbox outbox_;
  Checkpoints checkpoints_;
  Relay relay_;
  Runners runners_;
  Link link_;
  ThreadPool fetches_{2};
  ThreadPool software_fetches_{2};  // Apart, for unpacking may take minutes.
  std::jthread inquiry_;
  std::stop_token winding_down_;  // No more packs begin.
  bool leaving_ = false;
};

}  // namespace traygrid::agent
