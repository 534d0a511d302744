#pragma once

namespace traygrid::cli {

// False if the system offers no device through which a driver could reach a GPU. It loads no driver.
bool may_have_gpu();

}  // namespace traygrid::cli
