// Verifies all that a data folder, or a backup, stores.
#pragma once

#include "master/master.hpp"

namespace traygrid {

// Checks `settings.data`, where a master may be serving. Prints a line for each damage, and a summary. It
// changes nothing, except that it puts in place the sound blobs and keys that `mend_from` has. Returns false
// if damage remains.
bool check(const MasterSettings& settings, const std::optional<std::filesystem::path>& mend_from,
           const std::stop_token& stop);

}  // namespace traygrid
