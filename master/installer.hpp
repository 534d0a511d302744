// Gets a worker onto a machine that has nothing of Traygrid's: a line to paste fetches a script, and the
// script fetches the files.
#pragma once

#include <optional>

#include "common/protocol/invite.hpp"
#include "common/release/manifest.hpp"

namespace traygrid::installer {

// It checks the authority's certificate before it sends the token. `authority_pem` is empty if there is none.
std::string line(const Access& invite, const std::string& authority_pem);

// Installs `newest` or, failing that, the worker that is installed beside this master.
std::string script(const std::string& platform, const std::optional<release::Manifest>& newest);

// One of the latter's files, by the SHA-256 of its name. Throws not_found for any other.
std::string own_file(const std::string& name_sha256);

}  // namespace traygrid::installer
