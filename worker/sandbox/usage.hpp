// What a runner and its pack use, seen from outside.
#pragma once

#include <cstdint>
#include <vector>

namespace traygrid::sandbox {

// The process and all its descendants.
std::vector<int> process_tree(int root);

// Their memory, swapped out or not, less what is only a copy of a file. The first is quick, but counts a page
// once for each process that shares it.
std::uint64_t memory_at_most(const std::vector<int>& processes);
std::uint64_t memory_used(const std::vector<int>& processes);

}  // namespace traygrid::sandbox
