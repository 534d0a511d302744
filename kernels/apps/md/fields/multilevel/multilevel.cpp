#include "kernels/apps/md/fields/multilevel/multilevel.hpp"

#include <numeric>

#include "kernels/apps/md/fields/multilevel/far_part.hpp"
#include "kernels/apps/md/fields/multilevel/near_charges.hpp"
#include "kernels/devices/stretches.hpp"

namespace traygrid::md::fields {
namespace {

NearCharges find_near_charges(std::span<const PlacedTerm> terms, const Patch& patch, double cutoff) {
  constexpr double boxes_a_cutoff = 3;
  Bounds region;
  for (int axis = 0; axis < 3; ++axis) {
    region.low[2 - axis] = patch.first[axis];
    region.high[2 - axis] = patch.first[axis] + patch.size[axis] - 1;
  }
  const Bounds within_reach = region.widened(cutoff);
  std::vector<Position> positions;
  std::vector<float> weights;
  for (const PlacedTerm& term : terms) {
    const Position position{term.center[2], term.center[1], term.center[0]};
    if (!within_reach.holds(to_vector(position))) continue;
    positions.push_back(position);
    weights.push_back(term.weight);
  }
  std::vector<int> all(positions.size());
  std::iota(all.begin(), all.end(), 0);
  return {Neighbours(positions, all, Lattice(std::nullopt), cutoff, region, cutoff / boxes_a_cutoff),
          std::move(weights), static_cast<float>(cutoff)};
}

}  // namespace

void sum_multilevel(Summation& summation, std::span<const PlacedTerm> terms, const Patch& patch, double step,
                    float contact, std::span<float> values, int threads) {
  const NearCharges charges = find_near_charges(terms, patch, near_cutoff(step));
  if (charges.search.all().empty()) {
    fill_with_zeros(threads, values);
  } else {
    summation.near_coulomb(charges, patch, contact, values);
  }
  add_far_part(terms, patch, step, values, threads);
}

}  // namespace traygrid::md::fields
