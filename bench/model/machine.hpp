// A worker in simulated time. It fetches, computes and sends as a real one does, but only counts.
#pragma once

#include <deque>

#include "master/scheduler/scheduler.hpp"

namespace traygrid::model {

using scheduler::Attempt;
using scheduler::Time;

struct Blob {
  std::int64_t name = 0;
  double bytes = 0;
};

// What a pack takes.
struct Task {
  std::vector<Blob> blobs;
  double core_seconds = 0;
  double serial_seconds = 0;  // This part gains little from more cores.
  double result_bytes = 0;
};

struct Make {
  int cpus = 1;
  double gpu_speed = 0;  // Its GPU is worth so many cores, if it has one.
  double link_bytes_per_second = usual_link_bytes_per_second;
  double core_speed = 1;  // The master is not told of this.
};

class Machine {
 public:
  explicit Machine(const Make& make) : make_(make) {}

  scheduler::Offer offer() const;
  double link_bytes_per_second() const { return make_.link_bytes_per_second; }
  bool is_fetching() const { return !fetches_.empty(); }
  bool is_sending() const;

  void take(const scheduler::Answer& answer, const std::function<Task(const Attempt&)>& task_of);
  // Lets `step` pass, in which its link can carry so much each way. Returns the bytes that it did carry.
  double advance(Time step, double bytes_in, double bytes_out);
  // Gives nothing while its last call waits, and it has no news.
  std::optional<scheduler::Call> call();

  // It begins afresh after a return, but still has its cache.
  void forget_packs();

 private:
  struct Pack {
    Attempt attempt;
    Task task;
    double missing_bytes = 0;  // These were not in the cache at its lease.
    double progress = 0;
    scheduler::Report report;
  };

  double fetch(double bytes);
  double send(double bytes);
  void compute(Pack& pack, Time step);
  void start_what_fits();
  double bytes_awaited(const Pack& pack) const;

  Make make_;
  std::map<AttemptId, Pack> packs_;
  std::set<std::int64_t> cache_;
  std::deque<Blob> fetches_;  // Each has the bytes that are still to come.
  std::vector<scheduler::Report> reports_;
  Traffic traffic_;
  bool has_news_ = true;
};

}  // namespace traygrid::model
