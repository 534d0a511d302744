// How work is cut into packs. An app says what its work costs, and this decides from that and from the pool.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tg {

// The items from `first` up to, but not including, `end`.
struct Span {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - first; }
};

// Rough figures will do. They decide how work is cut, and never what comes of it.
struct Cost {
  double core_seconds = 0;  // One core would take so long for all the items.
  // Each pack moves so many bytes, and takes so long, however few its items. A volume that it adds to is such
  // a cost.
  std::uint64_t bytes_each = 0;
  double seconds_each = 0;
  std::int64_t least_items = 1;
  std::int64_t grain = 1;               // A pack has a multiple of so many items, if `most_items` allows.
  std::int64_t most_items = INT64_MAX;  // No more fit into a pack's memory.
  std::int64_t gpu_items =
      0;  // Where all workers have GPUs, a pack has so many at least, whatever else is said.
};

// The workers that are connected now. The counts are zero if there are none.
struct Pool {
  int workers = 0;
  int cpus = 0;
  int gpus = 0;
  double link_bytes_per_second = 1e8;  // All workers share the master's link.
  double pack_seconds = 0.05;          // It is not worth sending a pack that is shorter than this.

  static constexpr int gpu_cores = 32;  // A GPU is worth about so many.

  // A pack takes a GPU, or else all free cores of its worker.
  double seconds_on_a_device(const Cost& cost) const {
    return cost.core_seconds / (gpus > 0 ? gpu_cores : std::max(1, cpus / std::max(1, workers)));
  }
  double sending_seconds(const Cost& cost) const {
    return static_cast<double>(cost.bytes_each) / link_bytes_per_second;
  }
  // A worker that leaves loses a pack. So one is no longer than it takes to make its fixed costs trifling.
  double longest_pack_seconds(const Cost& cost) const {
    return std::max(30.0, 64 * (cost.seconds_each + sending_seconds(cost)));
  }
};

namespace detail {

// Light packs are many, so that a worker which joins late finds work, and the fast ones take more.
//
// Of heavy packs, n take seconds / n to compute and n × sending to return, which is least at the square root
// below. Their count is a power of two, so that a worker more or less seldom moves the shards.
inline double packs_for_pool(const Cost& cost, const Pool& pool) {
  const double seconds = pool.seconds_on_a_device(cost);
  const double worthwhile = std::max(1.0, seconds / (pool.pack_seconds + cost.seconds_each));
  if (cost.bytes_each == 0)
    return std::min<double>(worthwhile, std::max({16, 4 * pool.workers, 2 * (pool.cpus + pool.gpus)}));
  int devices = std::max(pool.workers, pool.gpus);
  if (pool.gpus > 0) devices = std::min(devices, pool.gpus + pool.cpus / Pool::gpu_cores);
  const double wanted = devices == 1 ? 1 : std::bit_ceil(2U * std::max(devices, 2));
  const double quickest = std::max(1.0, std::sqrt(seconds / pool.sending_seconds(cost)));
  return std::bit_floor(static_cast<unsigned>(std::min({wanted, worthwhile, quickest})));
}

}  // namespace detail

// All spans are equally long, but for the last.
inline std::vector<Span> cut(std::int64_t items, const Cost& cost, const Pool& pool) {
  constexpr double most_packs = 10'000;
  const double needed = pool.seconds_on_a_device(cost) / pool.longest_pack_seconds(cost);
  const auto packs =
      static_cast<std::int64_t>(std::min(std::max(detail::packs_for_pool(cost, pool), needed), most_packs));
  std::int64_t length =
      std::clamp<std::int64_t>(std::max({(items + packs - 1) / packs, cost.least_items, cost.grain}), 1,
                               std::max<std::int64_t>(cost.most_items, 1));
  if (pool.gpus > 0 && pool.gpus >= pool.workers) length = std::max(length, cost.gpu_items);
  if (length > cost.grain && length < items) length -= length % cost.grain;
  std::vector<Span> spans;
  for (std::int64_t first = 0; first < items; first += length)
    spans.push_back({first, std::min(first + length, items)});
  return spans;
}

}  // namespace tg
