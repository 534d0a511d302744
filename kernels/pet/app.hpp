// mlem: list-mode PET reconstruction.
#pragma once

#include "kernels/app.hpp"

namespace traygrid::pet {

std::unique_ptr<App> make_mlem_app();

}  // namespace traygrid::pet
