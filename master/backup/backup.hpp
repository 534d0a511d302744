// Backs up a master's data folder: its database, blobs, keys and first invites.
#pragma once

#include "master/master.hpp"

namespace traygrid {

// A master may be serving. An earlier backup in `backup` is brought up to date, but only from a sound
// database that has grown out of it, and it stays whole if that fails. A blob or key that is damaged on one
// side is copied from the other. Returns false if damage remains, which it names in the log.
bool back_up(const MasterSettings& settings, const std::filesystem::path& backup,
             const std::stop_token& stop);

}  // namespace traygrid
