// A finished classification, as the user gets it.
#pragma once

#include "kernels/apps/cryoem/classify/classification.hpp"

namespace traygrid::cryoem {

// Writes the classes in the box of `whole`, and its particles with their classes and poses from `sorted`.
void publish_classes(tg::Plan& plan, const Classification& classification, const Dataset& sorted,
                     const Dataset& whole);

// A class as a map in `box`.
Map map_of_class(const tg::Plan& plan, const Classification& classification, int number, const Box& box);

}  // namespace traygrid::cryoem
