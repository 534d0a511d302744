// A voxel's sensitivity is the chance that a decay in it is reported, if every photon that meets a crystal
// is. It is the back-projection of all pairs of crystals, each weighted by the measure of the lines that join
// their faces: A cos(a) B cos(b) / d², over 2 pi and a voxel's volume.
#pragma once

#include "kernels/pet/engine/engine.hpp"
#include "kernels/pet/setup.hpp"

namespace traygrid::pet {

// Each crystal is paired with the half of the list that follows it, going round.
inline std::uint64_t count_pairs(std::uint64_t crystals) { return crystals * (crystals / 2); }

// The pairs that the setup takes: one, drawn by lot, of every `pair_stride`.
inline Records sampled_pairs(const Setup& setup, std::size_t crystals) {
  return {0, (count_pairs(crystals) + setup.pair_stride - 1) / setup.pair_stride};
}

// What some of the `sampled_pairs` add to the sensitivity.
Image sum_sensitivity(Engine& engine, const Setup& setup, std::span<const Crystal> crystals, Records samples,
                      int threads);

// Sets to zero the voxels outside the field of view: those that do not lie well within the crystals, and
// those so seldom seen that a stray event would make them shine.
void keep_field_of_view(Image& sensitivity, const Setup& setup, std::span<const Crystal> crystals);

}  // namespace traygrid::pet
