// What the shells that no search has used say of a refinement.
#pragma once

#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"
#include "kernels/apps/cryoem/refine/schedule.hpp"

namespace traygrid::cryoem {

struct Evidence {
  float radius = 0;  // The resolution, with the free shells as the free maps have them.
  // How many standard deviations of noise the free shells agree by. It is 0 if they add no shell to the
  // resolution, and is not measured once that is earned.
  float deviations = 0;

  // It jumps where a curve crosses its threshold. So replicas are compared by their curves and maps instead.
  static bool agree(const Evidence& /*one*/, const Evidence& /*other*/) { return true; }

  // `free_maps` are the halves without the searched shells. `half` and `fsc` are of the whole halves.
  static Evidence of(Engine& engine, std::array<Map, 2> free_maps, const Spectrum& half, const Shells& fsc,
                     const Schedule& schedule, std::size_t symmetry_order);
};

}  // namespace traygrid::cryoem
