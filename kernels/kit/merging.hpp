// How the heavy results of a round are added up. One worker's link would take long to fetch them all, so
// several may first add a group each.
#pragma once

#include "kernels/kit/pool.hpp"

namespace tg {

struct Merging {
  std::size_t groups = 1;  // The next round has a pack for each. With one, it is the last.
  double seconds = 0;      // All its rounds take so long.
};

// Gives a slot of each worker whose link is among the better, the fastest first. Those that are about as fast
// as that take turns at the front.
inline std::vector<Slot> merging_slots(const Pool& pool, int turn = 0) {
  constexpr double as_fast = 0.7;
  const std::vector<Slot> all = pool.slots();
  const double best_link = std::ranges::max(all, {}, &Slot::link_bytes_per_second).link_bytes_per_second;
  std::vector<Slot> slots;
  for (const Slot& slot : all) {
    const bool is_new = slot.worker == 0 || std::ranges::count(slots, slot.worker, &Slot::worker) == 0;
    if (is_new && slot.link_bytes_per_second >= best_link / 2) slots.push_back(slot);
  }
  const auto equals = std::ranges::count_if(
      slots, [&](const Slot& slot) { return slot.speed >= as_fast * slots.front().speed; });
  std::rotate(slots.begin(), slots.begin() + turn % equals, slots.begin() + equals);
  return slots;
}

// `slots` are those that `merging_slots` gives.
inline Merging merging_of(std::size_t sums, double bytes_each, const Pool& pool,
                          const std::vector<Slot>& slots) {
  constexpr double worthwhile = 0.8;  // A further round moves more bytes, and must save more than a little.
  const double round = 2 * pool.pack_seconds;
  const double fetching_one = bytes_each / slots.front().link_bytes_per_second;
  const auto count = static_cast<double>(sums);
  Merging best{1, round + count * fetching_one};
  for (const double group_size : {std::sqrt(count), std::cbrt(count)}) {
    const auto groups = std::min(static_cast<std::size_t>(count / std::max(group_size, 3.0)), slots.size());
    if (groups < 2) continue;
    const double fetching = std::max((std::ceil(count / static_cast<double>(groups)) + 1) * fetching_one,
                                     count * bytes_each / pool.link_bytes_per_second);
    const double seconds = round + fetching + merging_of(groups, bytes_each, pool, slots).seconds;
    if (seconds < (best.groups == 1 ? worthwhile : 1) * best.seconds) best = {groups, seconds};
  }
  return best;
}

}  // namespace tg
