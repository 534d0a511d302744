// Cuts work into equal packs, which go to whoever is free. That suits packs whose results are light: they
// can be many, so that a worker which joins late finds work, and the fast ones take more.
#pragma once

#include <numeric>

#include "kernels/kit/pool.hpp"

namespace tg {

namespace detail {

inline double packs_for_pool(const Cost& cost, const Pool& pool) {
  constexpr double least_packs = 16;
  constexpr double packs_a_slot = 12;  // The slots then end within a few percent of each other.
  constexpr double links_share = 0.1;  // Cutting finely may add so much of the round's time to the link's.
  const std::vector<Slot> slots = pool.slots();
  const auto count = static_cast<double>(slots.size());
  const double on_fastest = cost.core_seconds / slots.front().speed;
  const double worthwhile = on_fastest / pool.starting_seconds(cost, slots.front());
  double packs = std::min(worthwhile, std::max(least_packs, packs_a_slot * count));

  // Neighbouring packs on different workers both fetch the blob between them.
  const auto input_bytes = static_cast<double>(cost.input_bytes);
  const double overhang = count > 1 ? std::min(2 * Pool::blob_overhang_bytes, input_bytes) : 0;
  if (const double sending = (static_cast<double>(cost.bytes_each) + overhang) / pool.link_bytes_per_second;
      sending > 0) {
    const double speed = std::transform_reduce(slots.begin(), slots.end(), 0.0, std::plus(),
                                               [](const Slot& slot) { return slot.speed; });
    const double round = std::max(cost.core_seconds / speed, input_bytes / pool.link_bytes_per_second);
    // n packs take on_fastest / n to compute and n × sending to move, which is least at this square root.
    const double quickest = std::min(count, std::sqrt(on_fastest / sending));
    packs = std::min(packs, std::max(quickest, links_share * round / sending));
  }
  if (packs > count) packs -= std::fmod(packs, count);  // Equal slots then take equally many.
  return std::max({packs, 1.0, on_fastest / pool.longest_pack_seconds(cost, slots.front())});
}

}  // namespace detail

// All spans are equally long, but for the last.
inline std::vector<Span> cut(std::int64_t items, const Cost& cost, const Pool& pool) {
  constexpr double most_packs = 10'000;
  const auto packs = static_cast<std::int64_t>(std::min(detail::packs_for_pool(cost, pool), most_packs));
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
