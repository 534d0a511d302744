// The course of the apps that sort particles into classes, and what their user gets. The images are binned
// for the sorting, and the classes are written in the box of `whole`.
#pragma once

#include "kernels/apps/cryoem/classify/class_options.hpp"
#include "kernels/apps/cryoem/refine/inputs.hpp"

namespace traygrid::cryoem {

tg::Next classify_images(tg::Plan& plan, const Dataset& whole, const ClassOptions& options);

// Checks the particles, the maps and the options of an app that makes 3D classes, and names its files.
std::vector<std::string> check_map_classes(const tg::Step& step);

// Maps are classified from the poses of a short refinement, which also shows that the images hold more than
// noise. With `is_first_map`, the largest class is also written as map.mrc.
tg::Next classify_maps(tg::Plan& plan, const Dataset& whole, const RefinementStart& start, bool is_first_map);

}  // namespace traygrid::cryoem
