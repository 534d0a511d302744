// The workers: who is connected, who waits for an answer, and whose time is up.
#pragma once

#include <map>
#include <set>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

struct Worker {
  WorkerId id;
  Offer offer;
  bool online = false;
  // The time by which it must be answered if `polling`, and otherwise by which it must call.
  Time deadline{};
  Time last_call{};
  bool polling = false;
  std::set<AttemptId> held;  // As of its last call.
  std::vector<Receipt> receipts;
  std::set<AttemptId> recalled;
};

class Roster {
 public:
  explicit Roster(Settings settings) : settings_(settings) {}

  const std::map<WorkerId, Worker>& all() const { return workers_; }
  Worker& at(WorkerId id) { return workers_.at(id); }
  // The connected machines, which the planner is not one of.
  int machines() const { return machines_; }
  const Resources& pool() const { return pool_; }

  Worker& enrol(WorkerId id, Offer offer);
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
  int machines_ = 0;
  Resources pool_;
};

}  // namespace traygrid::scheduler
