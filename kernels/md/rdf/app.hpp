#pragma once

#include "kernels/app.hpp"

namespace traygrid::md {

std::unique_ptr<App> make_rdf_app();

}  // namespace traygrid::md
