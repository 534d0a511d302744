#include "master/http/blob_access.hpp"

#include "master/store/blob_rows.hpp"

namespace traygrid::http {
namespace {

// Workers have no quota: finished work is never turned away for its owner's sake.
Storage storage_of(store::Database& database, const Grid& grid, const store::Caller& caller) {
  if (caller.worker) return {};
  return {store::bytes_owned_by(database, caller.name), grid.quota_bytes};
}

}  // namespace

std::string blob_name(const Request& request) {
  std::string name = request.parameters.at("sha256");
  if (!is_sha256(name)) throw bad_input("a blob's name is its SHA-256, in 64 lower-case hexadecimal digits");
  return name;
}

// The master's own worker also reads the results that it compares, which no lease lists.
Part readable_blob(Grid& grid, const Request& request) {
  const std::string name = blob_name(request);
  const auto size = grid.readers.ask(store::blob_size, name, owner_limit(request));
  const auto& worker = request.caller.worker;
  if (worker && !grid.readers.ask(store::is_leased_to, name, *worker) &&
      !grid.readers.ask(store::is_planner, *worker))
    throw not_found("no pack that is leased to this worker has a blob {}", name);
  if (!size) throw not_found("there is no blob {}", name);
  return {name, *size};
}

Storage storage_for(Grid& grid, const store::Caller& caller) {
  Storage storage = grid.readers.ask(storage_of, grid, caller);
  storage.free_bytes = grid.blobs.free_bytes();
  return storage;
}

void require_room_for(Grid& grid, const store::Caller& caller, const Part& blob) {
  Storage storage = storage_for(grid, caller);
  if (grid.readers.ask(store::blob_size, blob.sha256, caller.name)) storage.quota_bytes.reset();
  if (caller.worker && blob.size > storage.free_bytes) grid.full_disk.note_refusal(*caller.worker, blob.size);
  storage.require_room(blob.size);
}

void require_within_quota(Grid& grid, const Request& request, std::uint64_t bytes) {
  grid.readers.ask(storage_of, grid, request.caller).require_quota(bytes);
}

void keep_for(store::Database& database, const store::Caller& caller, const std::string& sha256) {
  caller.worker ? store::note_worker_upload(database, sha256, *caller.worker)
                : store::promise_blob(database, sha256, caller.name);
}

// The quota is checked again, for uploads may run side by side and need not announce their size.
void register_blobs(Grid& grid, const store::Caller& uploader, const std::vector<Part>& blobs) {
  grid.coordinator.write([&](store::Database& database) {
    std::uint64_t new_bytes = 0;
    for (const Part& blob : blobs) {
      if (!store::blob_size(database, blob.sha256, uploader.name)) new_bytes += blob.size;
    }
    if (new_bytes > 0) storage_of(database, grid, uploader).require_quota(new_bytes);
    for (const Part& blob : blobs) {
      store::add_blob(database, blob);
      keep_for(database, uploader, blob.sha256);
    }
  });
}

}  // namespace traygrid::http
