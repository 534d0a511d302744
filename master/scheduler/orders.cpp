#include "common/base/error.hpp"
#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {

Effects Scheduler::on_order(const Order& order) {
  std::visit([this](const auto& each) { this->obey(each); }, order);
  return conclude();
}

void Scheduler::obey(const Pause& order) {
  if (book_.find_job(order.job) != nullptr) book_.set_paused(order.job, true);
}

void Scheduler::obey(const Resume& order) {
  if (book_.find_job(order.job) != nullptr) book_.set_paused(order.job, false);
}

void Scheduler::obey(const Cancel& order) {
  checks_.drop_all_of(order.job);
  if (book_.find_job(order.job) != nullptr) book_.end_job(order.job, JobState::cancelled);
}

void Scheduler::obey(const SetPriority& order) {
  if (book_.find_job(order.job) != nullptr) book_.set_priority(order.job, order.priority);
}

// Enabling a worker also takes it off the bench: the admin has looked.
void Scheduler::obey(const SetMode& order) {
  Worker& worker = machine(order.worker);
  worker.mode = order.mode;
  if (order.mode == Mode::enabled) {
    checks_.pardon(worker);
    worker.standing = {};
  }
  record(worker);
}

void Scheduler::obey(const Reserve& order) {
  Worker& worker = machine(order.worker);
  worker.reserved_for = order.job;
  record(worker);
}

void Scheduler::obey(const RemoveWorker& order) {
  Worker& worker = machine(order.worker);
  release(worker, Phase::lost);
  if (worker.polling) answer(worker, true);
  record(worker, true);
  roster_.remove(worker);
}

void Scheduler::obey(const SetAllotment& order) {
  book_.set_allotment(order.user, order.allotment);
  dispatcher_.keep_shares();
}

Worker& Scheduler::machine(WorkerId id) {
  if (!roster_.all().contains(id) || roster_.at(id).offer.planner)
    throw not_found("there is no worker {}", id);
  return roster_.at(id);
}

void Scheduler::record(const Worker& worker, bool removed) {
  effects_.records.emplace_back(WorkerRecord{worker.id, worker.mode, worker.reserved_for, removed});
  to_tell_.insert(worker.id);
}

}  // namespace traygrid::scheduler
