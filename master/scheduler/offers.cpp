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

void Offers::look_through(std::uint64_t memory_bytes, const std::function<bool(JobId)>& wants_next) const {
  for (const auto& [key, line] : lines_) look_through(line, memory_bytes, wants_next);
}

// Any number of jobs may be too large, so from the first of those on the line is taken smallest first.
void Offers::look_through(const Line& line, std::uint64_t memory_bytes,
                          const std::function<bool(JobId)>& wants_next) const {
  auto oldest = line.by_age.begin();
  for (; oldest != line.by_age.end() && by_job_.at(*oldest).memory_bytes <= memory_bytes; ++oldest) {
    if (!wants_next(*oldest)) return;
  }
  if (oldest == line.by_age.end()) return;
  for (const auto& [needed_bytes, job] : line.by_memory) {
    if (job >= *oldest && (!wants_next(job) || needed_bytes > memory_bytes)) return;
  }
}

bool Offers::add(const Terms& job) {
  if (contains(job.id)) return false;
  Needs needs = job.needs;
  needs.memory_bytes = round_down(needs.memory_bytes);
  std::string key = fmt::format("{}\n{}\n{}\n{}", job.owner, job.app, job.app_version, to_json(needs));
  const auto line = lines_.try_emplace({-job.priority, std::move(key)}).first;
  line->second.by_age.insert(job.id);
  line->second.by_memory.emplace(job.needs.memory_bytes, job.id);
  by_job_[job.id] = {line, job.needs.memory_bytes};
  return true;
}

void Offers::remove(JobId job) {
  if (!contains(job)) return;
  const auto [line, memory_bytes] = by_job_.extract(job).mapped();
  line->second.by_age.erase(job);
  line->second.by_memory.erase({memory_bytes, job});
  if (line->second.by_age.empty()) lines_.erase(line);
}

}  // namespace traygrid::scheduler
