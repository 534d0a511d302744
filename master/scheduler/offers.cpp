#include "master/scheduler/offers.hpp"

#include <bit>

#include "common/protocol/json.hpp"

namespace traygrid::scheduler {
namespace {

// Keeps the three leading bits, so there are four lines from one power of two to the next.
std::uint64_t round_down(std::uint64_t bytes) {
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(bytes) / 4, 1);
  return bytes / step * step;
}

}  // namespace

void Offers::look_through(std::uint64_t memory_bytes, const WantsNext& wants_next,
                          const std::function<bool()>& has_enough) const {
  for (const auto& [rank, lines] : queues_) {
    for (const auto& [key, line] : lines) look_through(line, memory_bytes, wants_next);
    if (has_enough && has_enough()) return;
  }
}

void Offers::look_through_jobs_of(const std::string& owner, const WantsNext& wants_next) const {
  if (!has_jobs_of(owner)) return;
  for (const auto& [priority, queue] : owners_.at(owner)) {
    for (const auto& [key, line] : queue->second) look_through(line, UINT64_MAX, wants_next);
  }
}

// Any number of jobs may be too large, so from the first of those on the line is taken smallest first.
void Offers::look_through(const Line& line, std::uint64_t memory_bytes, const WantsNext& wants_next) const {
  auto oldest = line.by_age.begin();
  for (; oldest != line.by_age.end() && by_job_.at(*oldest).memory_bytes <= memory_bytes; ++oldest) {
    if (!wants_next(*oldest)) return;
  }
  if (oldest == line.by_age.end()) return;
  for (const auto& [needed_bytes, job] : line.by_memory) {
    if (job >= *oldest && (!wants_next(job) || needed_bytes > memory_bytes)) return;
  }
}

bool Offers::add(const Terms& job, const Turn& owners_turn) {
  if (contains(job.id)) return false;
  const auto owner = owners_.try_emplace(job.owner).first;
  const auto [queue, is_new] = owner->second.try_emplace(job.priority);
  if (is_new) queue->second = queues_.try_emplace({-job.priority, owners_turn, job.owner}).first;

  Needs needs = job.needs;
  needs.memory_bytes = round_down(needs.memory_bytes);
  Lines& lines = queue->second->second;
  const auto line =
      lines.try_emplace(fmt::format("{}\n{}\n{}", job.app, job.app_version, to_json(needs))).first;
  line->second.by_age.insert(job.id);
  line->second.by_memory.emplace(job.needs.memory_bytes, job.id);
  by_job_[job.id] = {owner, job.priority, line, job.needs.memory_bytes};
  return true;
}

void Offers::remove(JobId job) {
  if (!contains(job)) return;
  const auto [owner, priority, line, memory_bytes] = by_job_.extract(job).mapped();
  line->second.by_age.erase(job);
  line->second.by_memory.erase({memory_bytes, job});
  if (!line->second.by_age.empty()) return;
  const auto queue = owner->second.at(priority);
  queue->second.erase(line);
  if (!queue->second.empty()) return;
  queues_.erase(queue);
  owner->second.erase(priority);
  if (owner->second.empty()) owners_.erase(owner);
}

// A queue moves as a node, so its lines stay where the jobs' places point.
void Offers::set_turn(const std::string& owner, const Turn& turn) {
  const auto found = owners_.find(owner);
  if (found == owners_.end()) return;
  for (auto& [priority, queue] : found->second) {
    if (std::get<Turn>(queue->first) == turn) continue;
    auto node = queues_.extract(queue);
    std::get<Turn>(node.key()) = turn;
    queue = queues_.insert(std::move(node)).position;
  }
}

}  // namespace traygrid::scheduler
