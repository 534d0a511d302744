// What the work costs. Its unit is one ray in one plane of voxels.
#pragma once

#include "kernels/apps/pet/engine/engine.hpp"
#include "kernels/apps/pet/setup.hpp"
#include "kernels/kit/pool.hpp"

namespace traygrid::pet {

// Each pack traces its share of so many rays, and blurs and returns a whole volume.
inline tg::Cost cost_of_rays(const Setup& setup, std::uint64_t rays) {
  constexpr double units_a_second = 1 << 28;
  constexpr double seconds_a_voxel = 6e-8;
  const double planes = std::max(std::ranges::max(setup.grid.size), 32);
  return {.core_seconds = static_cast<double>(rays) * planes / units_a_second,
          .bytes_each = setup.grid.voxels() * sizeof(float),
          .seconds_each = static_cast<double>(setup.grid.voxels()) * seconds_a_voxel};
}

// The host follows each ray through the attenuation map, and takes about twice as long for a plane of that.
inline tg::Cost cost_of_sensitivity(const Setup& setup, std::uint64_t pairs) {
  tg::Cost cost = cost_of_rays(setup, pairs);
  cost.core_seconds *= 1 + 2.0 * std::ranges::max(setup.attenuation.size) / std::ranges::max(setup.grid.size);
  return cost;
}

inline tg::Cost cost_of_step(const Setup& setup, std::uint64_t events) {
  constexpr std::uint64_t usual_record_bytes = 8;
  tg::Cost cost = cost_of_rays(setup, events / setup.subsets);
  cost.shared_bytes = cost.bytes_each;
  cost.input_bytes = events * usual_record_bytes;
  cost.rounds = setup.iterations * setup.subsets;
  return cost;
}

inline tg::Cost cost_of_iteration(const Setup& setup, std::uint64_t events) {
  constexpr double seconds_a_voxel = 1.2e-7;  // A step blurs and updates it.
  tg::Cost cost = cost_of_rays(setup, events);
  cost.core_seconds += setup.subsets * static_cast<double>(setup.grid.voxels()) * seconds_a_voxel;
  return cost;
}

inline std::uint64_t pack_memory_bytes(const Setup& setup) {
  constexpr std::uint64_t other_bytes = 256 << 20;
  constexpr std::uint64_t volumes = volume_count + 5;
  const std::uint64_t map_bytes = Grid{setup.attenuation.size}.voxels() * sizeof(float);
  return other_bytes + map_bytes + volumes * setup.grid.voxels() * sizeof(float) +
         std::min<std::uint64_t>(setup.events.records, most_kept_rays) *
             (sizeof(Ray) + (setup.corrects_randoms() ? sizeof(float) : 0) +
              (setup.flight.is_used() ? sizeof(float) : 0));
}

}  // namespace traygrid::pet
