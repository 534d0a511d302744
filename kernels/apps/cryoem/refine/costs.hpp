// What an iteration costs, from which the kit decides how widely to spread it.
#pragma once

#include "kernels/apps/cryoem/refine/halves.hpp"

namespace traygrid::cryoem {

// Where each stack belongs to one half, it puts those of the first half first. Nearly every pack then has one
// reference to fetch and one sum to return. Says whether it has.
bool sort_by_halves(Dataset& dataset);

tg::Cost cost_of_iteration(const Setting& setting, const Scope& scope, const Dataset& dataset,
                           bool is_sorted_by_halves);

}  // namespace traygrid::cryoem
