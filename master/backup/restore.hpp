// Makes a grid from a backup.
#pragma once

#include "master/master.hpp"

namespace traygrid {

// The data folder must hold no grid, or what is left of this one after its database was lost. Whatever is in
// the way moves to replaced-N/ there. Returns false if something was damaged, which it names in the log.
bool restore(const std::filesystem::path& backup, const MasterSettings& settings,
             const std::stop_token& stop);

}  // namespace traygrid
