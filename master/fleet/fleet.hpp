// Knows when each worker was last seen, how it went and how its machine fares, and has sleeping machines
// woken. The scheduler knows none of this.
//
// Any thread may call. Those calls that are handed the scheduler belong within Coordinator::inspect. A call
// of a worker changes only memory: a thread of the fleet's own stores departures at once, and the rest each
// minute.
#pragma once

#include <mutex>
#include <thread>

#include "master/coordinator.hpp"
#include "master/fleet/waiting_work.hpp"
#include "master/fleet/waking.hpp"
#include "master/store/readers.hpp"

namespace traygrid::fleet {

class Fleet {
 public:
  Fleet(Coordinator& coordinator, store::Readers& readers, scheduler::Settings settings);

  void note_hello(WorkerId id, const std::string& address);
  void note_sync(WorkerId id, const std::string& address, const SyncRequest& sync);
  VitalsReply note_vitals(WorkerId id, const std::string& address, const Vitals& vitals);

  // Fills in when the worker was seen and how it went, and for an admin the rest. Adds the problems that only
  // the fleet knows of.
  void complete(WorkerStatus& status, const scheduler::Scheduler& scheduler, bool for_admin) const;

  // Adds that machines which could run the job are being woken, if any are.
  Explanation mention_waking(Explanation explanation, const scheduler::Scheduler& scheduler,
                             const scheduler::Job& job) const;

  // Does nothing to a worker that is online. Throws `conflict` if no packet can be sent.
  void wake(const scheduler::Scheduler& scheduler, WorkerId id);

 private:
  using Clock = std::chrono::steady_clock;

  struct Member : Presence {
    std::optional<MachineLoad> load;  // It has one once it has sent vitals to this run of the master.
    std::uint64_t disk_reserve_bytes = 0;
    std::vector<WakeOrder> orders;
    std::int64_t farewell = 0;  // The sequence number of the sync with which it left.
    bool has_changed = false;
    bool has_news = false;  // The change is worth storing at once.
  };

  // These take the mutex.
  void watch(const std::stop_token& stop);
  void review(const scheduler::Scheduler& scheduler);
  void save(bool only_news);

  // These need it held.
  Member& hear(WorkerId id, const std::string& address);
  void mark(Member& member, std::optional<Absence> absence) const;
  bool is_waking(const Member& member) const;
  void wake_for_work(const scheduler::Scheduler& scheduler);
  std::vector<Errand> errands_for(const scheduler::Scheduler& scheduler,
                                  const scheduler::Worker& sleeper) const;
  bool send_errands(const scheduler::Scheduler& scheduler, const scheduler::Worker& sleeper);
  void describe_waking(WorkerStatus& status, const scheduler::Scheduler& scheduler) const;

  Coordinator& coordinator_;
  const scheduler::Settings settings_;
  const std::chrono::milliseconds time_to_wake_ = 3 * settings_.lease_timeout;

  mutable std::mutex mutex_;
  std::map<WorkerId, Member> members_;
  WaitingWork waiting_work_;
  std::jthread thread_;  // Last: it uses all the others.
};

}  // namespace traygrid::fleet
