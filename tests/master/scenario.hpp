// A scheduler with obedient workers that do nothing until a test tells them to.
#pragma once

#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {

class Scenario {
 public:
  WorkerId add_worker(int cpus = 1, std::uint64_t memory_bytes = 100);
  WorkerId add_planner();
  WorkerId add_pilot(Time term);
  // A command, by "ada" unless the terms say otherwise.
  JobId submit(std::int64_t packs, Terms terms = {});
  // A job whose rounds a test plans, by finishing the packs of the planner.
  JobId submit_app(std::optional<std::vector<Backend>> plugin_backends = {});
  void order(const Order& order) { absorb(scheduler_.on_order(order)); }
  void bring_news(JobId job) { absorb(scheduler_.on_news(job)); }
  void wait(Time time);
  void silence(WorkerId worker) { machines_.at(worker).silent = true; }
  void rouse(WorkerId worker);

  // The worker's owner takes it, or with nothing gives it back.
  void withhold(WorkerId worker, std::optional<Withholding> withheld);
  void change_profile(WorkerId worker, const std::function<void(WorkerProfile&)>& change);

  // The worker reports that its link has carried so much more.
  void transfer(WorkerId worker, std::uint64_t bytes, double seconds);
  // Its oldest running pack has been computed, and is being sent.
  void begin_upload(WorkerId worker);

  // Ends the worker's oldest running pack. A pack that took no time teaches nothing of speed.
  void finish(WorkerId worker, Outcome outcome = Outcome::done, Time runtime = {}, std::string digest = "");
  void finish(WorkerId worker, Report report);

  // What the worker holds, as "JOB.INDEX", with "q" if queued and "f" if frozen: "1.1f 2.1".
  std::string holds(WorkerId worker) const;
  std::optional<AttemptId> running_on(WorkerId worker) const;  // The oldest.
  const JobRecord& job(JobId id) const { return jobs_.at(id); }
  WorkerState state(WorkerId worker) const;
  std::string why(JobId id) const;
  const Scheduler& scheduler() const { return scheduler_; }

 private:
  struct Machine {
    std::map<AttemptId, Attempt> held;
    bool silent = false;
    std::optional<Withholding> withheld;
    std::optional<WorkerProfile> new_profile;
    std::optional<Time> leaves_at;
    Traffic traffic;
  };

  void call(WorkerId worker, std::vector<Report> reports = {});
  void absorb(const Effects& effects);

  Time now_{};
  Scheduler scheduler_{{}, {}, {}};
  std::map<WorkerId, Machine> machines_;
  std::map<JobId, JobRecord> jobs_;
};

}  // namespace traygrid::scheduler
