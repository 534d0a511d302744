#include "master/scheduler/shards.hpp"

#include <algorithm>

namespace traygrid::scheduler {

void Shards::begin_round(const std::vector<std::optional<int>>& shards, Time now) {
  round_began_ = now;
  last_own_result_.clear();
  if (shards.size() > most_packs) return;
  for (std::int64_t index = 1; index <= std::ssize(shards); ++index) {
    if (const auto shard = shards[index - 1]) packs_[index] = {*shard, homes_[*shard]};
  }
}

void Shards::note_result(std::int64_t index, WorkerId worker, int replicas, Time now) {
  if (!packs_.contains(index)) return;
  if (std::ranges::count(homes_of(index), worker) > 0) last_own_result_[worker] = now;
  std::vector<WorkerId>& homes = homes_[packs_.at(index).shard];
  std::erase(homes, worker);
  homes.push_back(worker);
  if (std::ssize(homes) > replicas) homes.erase(homes.begin());
}

std::span<const WorkerId> Shards::homes_of(std::int64_t index) const {
  const auto pack = packs_.find(index);
  return pack == packs_.end() ? std::span<const WorkerId>() : pack->second.homes;
}

bool Shards::has_waited(WorkerId worker, Time now) const {
  const auto last = last_own_result_.find(worker);
  return now - (last == last_own_result_.end() ? round_began_ : last->second) >= patience;
}

}  // namespace traygrid::scheduler
