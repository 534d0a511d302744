// Gets a worker onto a machine that has nothing of Traygrid's: a line to paste fetches a script, and the
// script fetches the files. Windows has a setup program instead.
#pragma once

#include <filesystem>
#include <optional>

#include "common/protocol/invite.hpp"
#include "common/release/manifest.hpp"

namespace traygrid::installer {

// It checks the authority's certificate before it sends the token. `authority_pem` is empty if there is none.
std::string line(const Access& invite, const std::string& authority_pem);

// Installs `newest` or, failing that, the worker that is installed beside this master.
std::string script(const std::string& platform, const std::optional<release::Manifest>& newest);

// One of the latter's files, by the SHA-256 of its name. Throws not_found for any other.
std::filesystem::path own_file(const std::string& name_sha256);

inline constexpr std::string_view windows_platform = "windows-x86_64";

// The setup program in the master's `data` folder, or else in its installation. Throws not_found.
std::filesystem::path windows_setup(const std::filesystem::path& data);

}  // namespace traygrid::installer
