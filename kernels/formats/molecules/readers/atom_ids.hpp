// A parallel program lists its atoms in another order in each frame, and gives each an id.
#pragma once

#include <algorithm>
#include <numeric>

#include "kernels/formats/molecules/selection.hpp"

namespace traygrid::md {

// The atoms in the order of their ids, for `gather`. Nothing if an id repeats, or is not a number.
template <typename Id>
std::optional<std::vector<int>> order_by_id(const std::vector<Id>& ids) {
  if (std::ranges::any_of(ids, [](Id id) { return std::isnan(id); })) return std::nullopt;
  const auto id_of = [&](int atom) { return ids[atom]; };
  std::vector<int> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(order, {}, id_of);
  if (std::ranges::adjacent_find(order, {}, id_of) != order.end()) return std::nullopt;
  return order;
}

}  // namespace traygrid::md
