#include "master/scheduler/pool_view.hpp"

#include <algorithm>

#include "master/scheduler/placement.hpp"
#include "master/scheduler/selection.hpp"

namespace traygrid::scheduler {
namespace {

constexpr std::size_t most_slots = 1024;
constexpr double most_bytes_per_second = 5e8;  // A worker hashes and stores no more, whatever its link.

// Until a pack has shown better, a GPU is judged by its test kernel.
double guessed_gpu_speed(const Hardware& hardware) {
  constexpr double gflops_a_core = 150;
  constexpr double least_speed = 4;
  double gflops = 0;
  for (const ComputePath& path : hardware.paths) gflops = std::max(gflops, path.gpu ? path.gflops : 0);
  return std::clamp(gflops / gflops_a_core, least_speed, 1e4);
}

Slot slot_of(const Job& job, const Worker& worker, const Resources& share, double link_rate) {
  const Speed& speed = worker.speeds.at(kind_of(share));
  const auto work = job.pace.dealt_work.at(kind_of(share));
  const double of_unit = work             ? 1 / work->count()
                         : share.gpus > 0 ? guessed_gpu_speed(worker.offer.profile.hardware) / speed.factor
                                          : 1;
  return {worker.id.value, of_unit * speed.present() * units_of(share), link_rate, share.gpus > 0,
          speed.has_finished};
}

// Gives what is not taken by other jobs' packs that may yet last long, and would not make way.
Resources soon_free(const Book& book, const Worker& worker, const Job& job) {
  Resources free = resources_of(worker.offer.profile.hardware);
  for (const AttemptId id : book.attempts_of(worker.id)) {
    const Attempt& attempt = book.attempt(id);
    const Terms& other = book.job_of(attempt).terms();
    if (attempt.is_running() && other.id != job.id() && other.priority >= job.terms().priority &&
        book.time_in_state(id) > Shards::patience && free.covers(attempt.resources))
      free.take(attempt.resources);
  }
  return free;
}

}  // namespace

void describe_pool(const Book& book, const Roster& roster, const Job& job, PlanInput& input) {
  input.workers = roster.machines();
  input.pool = roster.pool();
  if (job.terms().replicas > 1) return;
  const double master_rate = roster.master_link().rate(book.now());
  double workers_rate = 0;
  for (const auto& [id, worker] : roster.all()) {
    if (worker.offer.planner || !Selection(book, roster).serves(worker, job)) continue;
    const double link_rate = std::min({worker.link.own(book.now()), most_bytes_per_second, master_rate});
    workers_rate += link_rate;
    Resources free = soon_free(book, worker, job);
    while (const auto share = place(job.terms(), worker.offer, free)) {
      input.slots.push_back(slot_of(job, worker, *share, link_rate));
      free.take(*share);
    }
  }
  if (input.slots.empty()) return;
  std::ranges::stable_sort(input.slots, std::greater(), &Slot::speed);
  input.slots.resize(std::min(input.slots.size(), most_slots));
  input.link_bytes_per_second = std::min(workers_rate, master_rate);
  input.holders = job.shards.holders();
}

}  // namespace traygrid::scheduler
