// The signing key, and the releases that admins have published.
#pragma once

#include "common/release/messages.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

release::Keyring load_keyring(Database& database);

// Refuses, before it has changed anything, whatever a worker would refuse on sight. May be repeated.
void publish(Database& database, const release::Publication& publication, const std::string& actor);

// On every platform. A resumed release goes on with its canaries.
void halt_release(Database& database, const std::string& version, const std::string& actor);
void resume_release(Database& database, const std::string& version, const std::string& actor);

// The newest that has passed its canaries, and is signed by the present key, if `trusted_key` leads to that.
std::optional<release::Manifest> newest_release(Database& database, const std::string& platform,
                                                const std::string& trusted_key);
std::optional<std::uint64_t> release_file_size(Database& database, const std::string& sha256);

release::Overview survey_releases(Database& database);

}  // namespace traygrid::store
