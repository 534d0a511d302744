// Sends the blobs that a pack has made to the master. Where the network caps requests, a blob goes up in
// pieces.
#pragma once

#include <map>

#include "common/net/master_client.hpp"

namespace traygrid::agent {

using Pieces = std::map<std::string, std::vector<Part>>;  // What each blob went up as.

// Each lies in `folder` under its name; those in `sent` are not sent again. Outlasts the master's absence.
Pieces upload_blobs(MasterClient& master, const std::filesystem::path& folder, const std::vector<Part>& blobs,
                    const Pieces& sent, const std::stop_token& stop);

void name_pieces(std::vector<Part>& parts, const Pieces& pieces);

}  // namespace traygrid::agent
