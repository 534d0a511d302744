// Who may read and add which blobs, whether the bytes pass through the master or not.
#pragma once

#include "master/http/routes.hpp"

namespace traygrid::http {

// The blob in the request's path.
std::string blob_name(const Request& request);
// Throws not_found unless the caller may read it.
Part readable_blob(Grid& grid, const Request& request);

Storage storage_for(Grid& grid, const store::Caller& caller);
// A blob that the caller has already takes no more of their quota.
void require_room_for(Grid& grid, const store::Caller& caller, const Part& blob);

// The caller has shown that they have the blob, and will name it in a job or a result.
void keep_for(store::Database& database, const store::Caller& caller, const std::string& sha256);
// Each must be durable, and pinned.
void register_blobs(Grid& grid, const store::Caller& uploader, const std::vector<Part>& blobs);

}  // namespace traygrid::http
