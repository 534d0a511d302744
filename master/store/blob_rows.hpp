// Which blobs the master has, and whose they are.
#pragma once

#include "common/protocol/file.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The blob must be durable already.
void add_blob(Database& database, const Part& blob);
void add_blob_owner(Database& database, const std::string& sha256, const std::string& owner);

// Nothing if there is no such blob or, when an owner is given, if it is not theirs.
std::optional<std::uint64_t> blob_size(Database& database, const std::string& sha256,
                                       const std::optional<std::string>& owner);

}  // namespace traygrid::store
