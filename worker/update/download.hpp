#pragma once

#include "common/net/master_client.hpp"
#include "common/release/manifest.hpp"

namespace traygrid::update {

// Makes `folder` hold the release, checked and durable. It fetches only the files that are neither there
// already nor in the running version. Throws bad_input if the master's files are not those of the manifest.
void download(MasterClient& master, const release::Manifest& manifest, const std::filesystem::path& folder,
              const std::stop_token& stop);

}  // namespace traygrid::update
