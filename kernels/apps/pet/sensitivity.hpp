// A voxel's sensitivity is the chance that a decay in it is reported, if every photon that meets a working
// crystal is. It is the back-projection of all pairs of crystals, each with its weight in the `Response`.
#pragma once

#include "kernels/apps/pet/engine/engine.hpp"
#include "kernels/apps/pet/pair_sample.hpp"
#include "kernels/apps/pet/response.hpp"

namespace traygrid::pet {

inline Records sampled_pairs(const Setup& setup, std::size_t crystals) {
  return {0, PairSample{crystals, setup.pair_stride}.size()};
}

// What some of the `sampled_pairs` add to the sensitivity.
Image sum_sensitivity(Engine& engine, const Response& response, Records samples, int threads);

// Sets to zero the voxels outside the field of view: those that do not lie well within the crystals, and
// those so seldom seen that a stray event would make them shine. Attenuation does not count for that,
// or the middle of a large body would be lost.
void keep_field_of_view(Image& sensitivity, const Response& response);

}  // namespace traygrid::pet
