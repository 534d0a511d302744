// The apps that fill a three-dimensional grid.
#pragma once

#include "kernels/app.hpp"

namespace traygrid::md::fields {

std::unique_ptr<App> make_potential_app();
std::unique_ptr<App> make_density_app();
std::unique_ptr<App> make_orbital_app();

}  // namespace traygrid::md::fields
