// The `fbp` app: filtered back-projection of a parallel-beam scan. docs/fbp.md describes it.
#pragma once

#include <memory>

#include "kernels/app.hpp"

namespace traygrid::fbp {

std::unique_ptr<App> make_fbp_app();

}  // namespace traygrid::fbp
