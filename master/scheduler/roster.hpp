// The workers: who is connected, who waits for an answer, and whose time is up.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>

#include "master/scheduler/blame.hpp"
#include "master/scheduler/effects.hpp"
#include "master/scheduler/link_rate.hpp"

namespace traygrid::scheduler {

// Of one core or one GPU, against other workers'.
struct Speed {
  double factor = 1;
  int samples = 0;
  bool has_finished = false;  // A round's first pack finishes without being a sample.
  // It is taken to be so many times slower, since copies have overtaken it. That ends with its next result,
  // or at this time.
  double handicap = 1;
  Time handicapped_until{};

  double present() const { return factor / handicap; }
};

// Speeds and work are kept apart for packs on cores alone, and those with a GPU.
inline std::size_t kind_of(const Resources& share) { return share.gpus > 0 ? 1 : 0; }
inline int units_of(const Resources& share) { return share.gpus > 0 ? share.gpus : share.cpus; }

struct Worker {
  WorkerId id;
  Offer offer;
  Mode mode = Mode::enabled;
  std::optional<JobId> reserved_for;

  Standing standing;
  std::array<Speed, 2> speeds;
  LinkRate link;
  // It has lately run jobs with these keys, and should still hold their inputs.
  std::deque<std::string> data_keys;

  bool online = false;
  // The time by which it must be answered if `polling`, and otherwise by which it must call.
  Time deadline{};
  Time last_call{};
  bool polling = false;
  std::set<AttemptId> held;             // As of its last call.
  std::set<AttemptId> frozen;           // Likewise.
  std::optional<Withholding> withheld;  // Likewise.
  std::optional<Time> leaves_at;        // Likewise.
  bool has_delivered = false;
  std::vector<Receipt> receipts;

  bool stops_packs() const { return withheld && !withheld->lets_packs_finish; }
};

class Roster {
 public:
  explicit Roster(Settings settings) : settings_(settings) {}

  const Settings& settings() const { return settings_; }
  const std::map<WorkerId, Worker>& all() const { return workers_; }
  const std::set<WorkerId>& pilots() const { return pilots_; }
  Worker& at(WorkerId id) { return workers_.at(id); }
  const Worker& at(WorkerId id) const { return workers_.at(id); }
  // The connected machines, which the planner is not one of.
  int machines() const { return machines_; }
  const Resources& pool() const { return pool_; }
  const MasterLink& master_link() const { return master_link_; }
  // Call it before a job is planned.
  void review_links(Time now);

  // A worker that is known keeps its mode, its standing and its speeds.
  Worker& enrol(WorkerId id, Offer offer);
  void remove(Worker& worker);
  // Gives the worker a full lease term from `now`.
  void hear(Worker& worker, Time now);
  void begin_poll(Worker& worker);
  void end_poll(Worker& worker);
  void set_offline(Worker& worker);
  // A worker whose deadline has come.
  Worker* overdue(Time now);

  // The polling workers that have a core free.
  const std::set<WorkerId>& hungry() const { return hungry_; }
  void set_hungry(const Worker& worker, bool hungry);

 private:
  void set_deadline(Worker& worker, Time deadline);
  void set_online(Worker& worker, bool online);

  Settings settings_;
  std::map<WorkerId, Worker> workers_;
  std::set<std::pair<Time, WorkerId>> deadlines_;
  std::set<WorkerId> hungry_;
  std::set<WorkerId> pilots_;
  int machines_ = 0;
  Resources pool_;
  MasterLink master_link_;
};

}  // namespace traygrid::scheduler
