// The plug-ins that admins have published. The master knows them by their manifests, and loads none.
#pragma once

#include "common/plugin/manifest.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Refuses, before it has changed anything, whatever a worker would refuse on sight. May be repeated.
AppDescription publish_plugin(Database& database, const plugin::Certificate& certificate,
                              const std::string& actor);
// Jobs that have it go on.
AppDescription withdraw_plugin(Database& database, const std::string& name, const std::string& actor);

// Nothing for a built-in app, which wins over a plug-in that had its name first. Throws bad_input if the key
// that signed it is no longer the grid's.
std::optional<plugin::Certificate> find_plugin(Database& database, const std::string& name);

}  // namespace traygrid::store
