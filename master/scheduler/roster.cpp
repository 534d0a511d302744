#include "master/scheduler/roster.hpp"

#include <utility>

namespace traygrid::scheduler {

Worker& Roster::enrol(WorkerId id, Offer offer) {
  Worker& worker = workers_[id];
  worker.id = id;
  set_offline(worker);
  worker.offer = std::move(offer);
  worker.offer.profile.pilot ? void(pilots_.insert(id)) : void(pilots_.erase(id));
  return worker;
}

void Roster::remove(Worker& worker) {
  set_offline(worker);
  pilots_.erase(worker.id);
  workers_.erase(WorkerId{worker.id});
}

void Roster::hear(Worker& worker, Time now) {
  set_online(worker, true);
  worker.last_call = now;
  end_poll(worker);
}

void Roster::begin_poll(Worker& worker) {
  worker.polling = true;
  set_deadline(worker, worker.last_call + settings_.poll_time());
}

void Roster::end_poll(Worker& worker) {
  worker.polling = false;
  hungry_.erase(worker.id);
  set_deadline(worker, worker.last_call + settings_.lease_timeout);
}

void Roster::set_offline(Worker& worker) {
  end_poll(worker);
  deadlines_.erase({worker.deadline, worker.id});
  set_online(worker, false);
}

void Roster::review_links(Time now) {
  std::vector<LinkRate*> links;
  for (auto& [id, worker] : workers_) {
    if (!worker.offer.planner) links.push_back(&worker.link);
  }
  master_link_.review(links, now);
}

Worker* Roster::overdue(Time now) {
  if (deadlines_.empty() || deadlines_.begin()->first > now) return nullptr;
  return &at(deadlines_.begin()->second);
}

void Roster::set_hungry(const Worker& worker, bool hungry) {
  hungry_.erase(worker.id);
  if (hungry) hungry_.insert(worker.id);
}

void Roster::set_deadline(Worker& worker, Time deadline) {
  deadlines_.erase({std::exchange(worker.deadline, deadline), worker.id});
  deadlines_.emplace(deadline, worker.id);
}

void Roster::set_online(Worker& worker, bool online) {
  if (std::exchange(worker.online, online) == online || worker.offer.planner) return;
  const int sign = online ? 1 : -1;
  const Resources resources = resources_of(worker.offer.profile.hardware);
  machines_ += sign;
  pool_.cpus += sign * resources.cpus;
  pool_.gpus += sign * resources.gpus;
}

}  // namespace traygrid::scheduler
