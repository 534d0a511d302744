// Sends a blob that a pack has made to the master. Where the network caps requests, it goes up in pieces.
#pragma once

#include "common/net/master_client.hpp"

namespace traygrid::agent {

// This machine's copy of the blob is missing or damaged.
class DamagedCopy : public Error {
 public:
  explicit DamagedCopy(const Error& error) : Error(error) {}
};

// The blob lies in `folder` under its name, and is checked against it first. Returns what it went up as.
std::vector<Part> upload_blob(MasterClient& master, const std::filesystem::path& folder, const Part& blob,
                              const std::stop_token& stop);

}  // namespace traygrid::agent
