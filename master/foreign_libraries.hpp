#pragma once

#include <filesystem>
#include <set>

namespace traygrid {

// The libraries that the worker beside the master loads from outside its installation, other than the
// runtimes of C and C++. A package has none.
const std::set<std::filesystem::path>& foreign_libraries();

}  // namespace traygrid
