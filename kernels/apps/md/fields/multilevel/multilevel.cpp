#include "kernels/apps/md/fields/multilevel/multilevel.hpp"

#include <numeric>

#include "kernels/apps/md/fields/multilevel/far_part.hpp"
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
  positions.reserve(terms.size());
  weights.reserve(terms.size());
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

MultilevelSum::MultilevelSum(std::span<const PlacedTerm> terms, const Patch& region, double step, int threads)
    : step_(step),
      near_(find_near_charges(terms, region, near_cutoff(step))),
      far_(sum_far_part(terms, region, step, threads)) {}

void MultilevelSum::sum(Summation& summation, const Patch& patch, float contact, std::span<float> values,
                        int threads) const {
  if (near_.search.all().empty()) {
    fill_with_zeros(threads, values);
  } else {
    summation.near_coulomb(near_, patch, contact, values);
  }
  add_filtered(far_, interpolation(step_), patch, values, threads);
}

}  // namespace traygrid::md::fields
