#pragma once

#include <vector>

namespace traygrid::sandbox {

// The process and all its descendants.
std::vector<int> process_tree(int root);

}  // namespace traygrid::sandbox
