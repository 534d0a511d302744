#include "cli/gpu_nodes.hpp"

namespace traygrid::cli {

// Every desktop has a display driver, and only loading it would tell whether it computes.
bool may_have_gpu() { return true; }

}  // namespace traygrid::cli
