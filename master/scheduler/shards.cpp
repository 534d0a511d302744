#include "master/scheduler/shards.hpp"

#include <algorithm>

namespace traygrid::scheduler {

void Shards::begin_round(const std::vector<PlannedPack>& packs, std::uint64_t expected_bytes, Time now) {
  round_began_ = now;
  for (std::int64_t index = 1; index <= std::ssize(packs); ++index) {
    const PlannedPack& pack = packs[index - 1];
    mean_bytes_ += pack.bytes / packs.size();
    if (!pack.dealing || packs.size() > most_packs) continue;
    const auto& [shards, worker, on_gpu, core_seconds] = *pack.dealing;
    if (worker != 0) {
      packs_[index] = {pack, {{worker}}};
    } else if (!shards.empty()) {
      packs_[index] = {pack, holders_[shards.front()]};
    }
  }
  begins_in_turn_ = packs_.empty() && expected_bytes > mean_bytes_ * packs.size();
}

void Shards::end_round() {
  packs_.clear();
  mean_bytes_ = 0;
  begins_in_turn_ = false;
  helps_from_.clear();
}

void Shards::note_result(std::int64_t index, WorkerId worker, int replicas, Time runtime, Time now) {
  begins_in_turn_ = false;
  if (!packs_.contains(index)) return;
  if (std::ranges::count(homes_of(index), worker) > 0)
    helps_from_[worker] = now + std::min(patience, runtime / 4);
  for (const int shard : dealing_of(index)->shards) {
    std::vector<WorkerId>& holders = holders_[shard];
    std::erase(holders, worker);
    holders.push_back(worker);
    if (std::ssize(holders) > replicas) holders.erase(holders.begin());
  }
}

std::span<const WorkerId> Shards::homes_of(std::int64_t index) const {
  const auto pack = packs_.find(index);
  return pack == packs_.end() ? std::span<const WorkerId>() : pack->second.homes;
}

const Dealing* Shards::dealing_of(std::int64_t index) const {
  const auto pack = packs_.find(index);
  return pack == packs_.end() ? nullptr : &*pack->second.planned.dealing;
}

std::size_t Shards::workers_dealt_to() const {
  std::set<std::int64_t> workers;
  for (const auto& [index, pack] : packs_) {
    if (const Dealing& dealing = *pack.planned.dealing; !dealing.shards.empty())
      workers.insert(dealing.worker);
  }
  return workers.size() - workers.count(0);
}

std::vector<std::int64_t> Shards::holders() const {
  std::vector<std::int64_t> all;
  for (const auto& [shard, holders] : holders_) {
    if (holders.empty() || shard < 0 || shard >= max_shards) continue;
    all.resize(shard);
    all.push_back(holders.back().value);
  }
  return all;
}

std::uint64_t Shards::bytes_to_fetch(std::int64_t index, WorkerId worker) const {
  const auto pack = packs_.find(index);
  if (pack == packs_.end()) return mean_bytes_;
  const std::vector<int>& shards = pack->second.planned.dealing->shards;
  const auto holds = [&](int shard) {
    return holders_.contains(shard) && std::ranges::count(holders_.at(shard), worker) > 0;
  };
  return !shards.empty() && holds(shards.front()) && holds(shards.back()) ? 0 : pack->second.planned.bytes;
}

Time Shards::helps_from(WorkerId worker) const {
  const auto own = helps_from_.find(worker);
  return own == helps_from_.end() ? round_began_ + patience : own->second;
}

// The head start keeps the link from ever idling.
Time Shards::turn_after(int live_packs, double link_bytes_per_second) const {
  constexpr Time head_start = std::chrono::milliseconds(500);
  if (!begins_in_turn_) return Time::min();
  const std::chrono::duration<double> fetching(static_cast<double>(mean_bytes_) / link_bytes_per_second);
  return round_began_ - head_start + std::chrono::ceil<Time>(live_packs * fetching);
}

}  // namespace traygrid::scheduler
