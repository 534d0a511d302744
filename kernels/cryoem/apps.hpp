// The apps for single-particle cryo-EM.
#pragma once

#include "kernels/app.hpp"

namespace traygrid::cryoem {

std::unique_ptr<App> make_align_app();
std::unique_ptr<App> make_reconstruct_app();
std::unique_ptr<App> make_refine_app();
std::unique_ptr<App> make_simulate_app();

}  // namespace traygrid::cryoem
