// Who this worker is to its master, kept in worker.json in the data folder.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "common/protocol/ids.hpp"
#include "common/protocol/invite.hpp"

namespace traygrid {

struct Identity {
  int format = 1;  // Of the whole data folder.
  WorkerId worker;
  std::string name;  // The last that it was given; empty for the host's.
  Access access;     // With the worker's own credential.
};
BOOST_DESCRIBE_STRUCT(Identity, (), (format, worker, name, access))

std::optional<Identity> load_identity(const std::filesystem::path& data);
void save_identity(const std::filesystem::path& data, const Identity& identity);
// False if the file is missing, damaged or out of date.
bool is_saved(const std::filesystem::path& data, const Identity& identity);
void forget_identity(const std::filesystem::path& data);

// Trades the invite for a credential of this worker's own. If `known` is for the same master, that one is
// kept.
Identity join_grid(const Access& invite, const std::optional<Identity>& known, const std::stop_token& stop);

}  // namespace traygrid
