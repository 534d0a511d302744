#pragma once

#include "kernels/app.hpp"

namespace traygrid::md {

std::unique_ptr<App> make_rmsf_app();

}  // namespace traygrid::md
