// What work costs, and what there is to do it on. cut.hpp and deal.hpp make packs of the two.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "common/base/slot.hpp"

namespace tg {

using traygrid::Dealing;
using traygrid::Slot;

// The items from `first` up to, but not including, `end`.
struct Span {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - first; }
  bool operator==(const Span&) const = default;
};

// Rough figures will do. They decide how work is cut, and never what comes of it.
struct Cost {
  double core_seconds = 0;  // One core would take so long for all the items.
  // However few its items are, each pack returns so many bytes, and takes one core so long. A volume that it
  // adds to is such a cost.
  std::uint64_t bytes_each = 0;
  double seconds_each = 0;
  std::uint64_t shared_bytes = 0;  // Each worker must fetch so much for the round, such as a model.
  std::uint64_t input_bytes = 0;   // All the items are so much of the job's inputs.
  int rounds = 1;                  // About so many rounds will read them.

  std::int64_t least_items = 1;
  std::int64_t most_items = INT64_MAX;  // No more fit into a pack's memory.
  // Only `cut` heeds the rest. A pack has a multiple of `grain` items, if `most_items` allows. Where all
  // workers have GPUs, it has at least `gpu_items`, whatever else is said.
  std::int64_t grain = 1;
  std::int64_t gpu_items = 0;
};

// The workers that take the job's packs now. The counts are zero if there are none.
struct Pool {
  int workers = 0;
  int cpus = 0;
  int gpus = 0;
  double link_bytes_per_second = traygrid::usual_link_bytes_per_second;  // All share the master's link.
  double pack_seconds = 0.05;  // It is not worth sending a pack that is shorter than this.
  std::vector<Slot> measured{};
  std::vector<std::int64_t> holders{};  // Each shard was last read by this worker, or by none if it is 0.

  // Inputs travel in blobs, so a pack fetches about so much beyond either end of what it reads.
  static constexpr double blob_overhang_bytes = 8 << 20;

  // The fastest comes first, and there is always one. Where the grid gives only its counts, they are guessed.
  std::vector<Slot> slots() const {
    constexpr double gpu_speed = 32;
    // A newcomer among known slots is on trial. If it turns out slow, the others soon make up for its share.
    constexpr double trial_share = 0.25;
    std::vector<Slot> slots = measured;
    if (slots.empty()) {
      const double cores = std::max(1, cpus / std::max(1, workers));
      slots.resize(gpus, {0, gpu_speed, link_bytes_per_second, true, true});
      slots.resize(std::max({gpus, workers, 1}), {0, cores, link_bytes_per_second, false, true});
    }
    double known_surplus = 0;
    for (const Slot& slot : slots) known_surplus += slot.is_measured ? 1 : -1;
    for (Slot& slot : slots) slot.speed *= !slot.is_measured && known_surplus >= 0 ? trial_share : 1;
    std::ranges::stable_sort(slots, std::greater(), &Slot::speed);
    return slots;
  }

  // What a pack takes on the slot before its first item. Little of that goes faster on more cores.
  double starting_seconds(const Cost& cost, const Slot& slot) const {
    return pack_seconds + cost.seconds_each / std::min(slot.speed, std::sqrt(slot.speed));
  }

  // A worker that leaves loses a pack. So one is no longer than it takes to make its fixed costs trifling.
  double longest_pack_seconds(const Cost& cost, const Slot& slot) const {
    const double sending = static_cast<double>(cost.bytes_each) / slot.link_bytes_per_second;
    return std::max(30.0, 64 * (starting_seconds(cost, slot) + sending));
  }
};

}  // namespace tg
