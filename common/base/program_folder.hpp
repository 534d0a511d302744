#pragma once

#include <filesystem>

namespace traygrid {

// The folder that holds the running program. Its sister programs are there too, and the GPU modules are in
// ../lib/traygrid.
std::filesystem::path program_folder();

}  // namespace traygrid
