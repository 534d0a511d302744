// A mask that is made from the map itself.
#pragma once

#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"

namespace traygrid::cryoem {

// It is 1 in the molecule and a little beyond, and falls smoothly to 0. `fsc` is that of the map's halves.
Map mask_of(Engine& engine, const Spectrum& map, const Shells& fsc, const Box& box);

// The same edge about another mask, which has values from 0 to 1.
Map softened(Engine& engine, const Map& shape, const Box& box);

}  // namespace traygrid::cryoem
