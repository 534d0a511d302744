// The certificate authority in a data folder or a backup. Only a sound one is ever copied.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace traygrid {

// The contents of ca.key, unless it is missing or damaged.
std::optional<std::string> read_authority(const std::filesystem::path& folder);

// Writes ca.key, and ca.pem from it.
void save_authority(const std::filesystem::path& folder, const std::string& authority);

// As a sentence that names the file. A grid that has only ever had the admin's own certificate needs no
// authority.
std::optional<std::string> find_authority_damage(const std::filesystem::path& folder);

// Whether the folder's key, certificate or invites name this authority.
bool knows_authority(const std::filesystem::path& folder, const std::string& authority);

// From what is sound in `folder` itself, or else in `other`. False if neither has this grid's authority.
bool mend_authority(const std::filesystem::path& folder, const std::filesystem::path& other);

}  // namespace traygrid
