#include <algorithm>

#include "common/crypto/base64.hpp"
#include "common/text/quantities.hpp"
#include "master/http/blob_access.hpp"
#include "master/store/blob_rows.hpp"

namespace traygrid::http {
namespace {

constexpr std::size_t max_blobs_per_batch = 1000;
constexpr std::uint64_t max_bytes_checked_per_list = 256 << 20;

std::uint64_t announced_bytes(const Request& request) {
  return parse_integer(request.header("content-length").value_or("")).value_or(0);
}

// Hashes the caller's blob if it lies on the disk, and `bytes_to_check` suffice.
bool seems_sound(Grid& grid, const Request& request, const std::string& name, std::uint64_t& bytes_to_check) {
  if (!grid.blobs.is_on_disk(name)) return grid.blobs.may_have(name);
  const auto size = grid.readers.ask(store::blob_size, name, owner_limit(request));
  if (!size || *size > bytes_to_check) return true;
  bytes_to_check -= *size;
  return grid.blobs.is_sound({name, *size});
}

class BlobUpload final : public Upload {
 public:
  BlobUpload(Grid& grid, const Request& request)
      : grid_(grid), uploader_(request.caller), name_(blob_name(request)), writer_(grid.blobs) {
    require_room_for(grid, uploader_, {name_, announced_bytes(request)});
  }

  void append(std::string_view piece) override { writer_.append(piece); }

  Response finish() override {
    const Part blob = writer_.finish(name_);
    register_blobs(grid_, uploader_, {blob});
    return json_response(blob, 201);
  }

 private:
  Grid& grid_;
  store::Caller uploader_;
  std::string name_;
  BlobWriter writer_;
};

class FileUpload final : public Upload {
 public:
  FileUpload(Grid& grid, const Request& request)
      : grid_(grid),
        uploader_(request.caller),
        file_{.name = request.parameter("name").value_or("file"),
              .executable = request.parameter("executable") == "true"} {
    check_file_name(file_.name);
    storage_for(grid, uploader_).require_room(announced_bytes(request));
  }

  void append(std::string_view piece) override {
    while (!piece.empty()) {
      if (!writer_) begin_blob(piece.size());
      const std::string_view fitting = piece.substr(0, blob_bytes - writer_->size());
      writer_->append(fitting);
      piece.remove_prefix(fitting.size());
      if (writer_->size() == blob_bytes) end_blob();
    }
  }

  Response finish() override {
    if (writer_) end_blob();
    register_blobs(grid_, uploader_, file_.parts);
    return json_response(file_, 201);
  }

 private:
  void begin_blob(std::uint64_t first_bytes) {
    Storage storage = storage_for(grid_, uploader_);
    storage.used_bytes += size_of(file_.parts);
    storage.require_room(first_bytes);
    writer_.emplace(grid_.blobs);
  }

  void end_blob() {
    file_.parts.push_back(writer_->finish(std::nullopt));
    pins_.push_back(writer_->pin());
    writer_.reset();
  }

  Grid& grid_;
  store::Caller uploader_;
  File file_;
  std::optional<BlobWriter> writer_;
  std::vector<BlobStore::Pin> pins_;
};

}  // namespace

std::unique_ptr<Upload> put_blob(Grid& grid, const Request& request) {
  return std::make_unique<BlobUpload>(grid, request);
}

std::unique_ptr<Upload> post_file(Grid& grid, const Request& request) {
  return std::make_unique<FileUpload>(grid, request);
}

Response post_blobs(Grid& grid, const Request& request) {
  std::vector<std::string> contents = from_json<BlobList>(request.body, json::Unknown::refuse).blobs;
  if (contents.size() > max_blobs_per_batch)
    throw bad_input("one request may carry {} blobs at most", max_blobs_per_batch).in_field("blobs");
  std::uint64_t new_bytes = 0;
  for (std::string& bytes : contents) {
    bytes = from_base64(bytes);
    if (!grid.readers.ask(store::blob_size, sha256(bytes), request.caller.name)) new_bytes += bytes.size();
  }
  if (new_bytes > 0) storage_for(grid, request.caller).require_room(new_bytes);

  const BlobBatch batch(grid.blobs, contents);
  register_blobs(grid, request.caller, batch.blobs());
  BlobList names;
  for (const Part& blob : batch.blobs()) names.blobs.push_back(blob.sha256);
  return json_response(names);
}

Response get_blob(Grid& grid, const Request& request) {
  const Part blob = readable_blob(grid, request);
  using enum PartsReader::Checker;
  return download(grid, request, {blob.sha256, {blob}}, "application/octet-stream",
                  request.parameter("verify") == "false" ? receiver : master);
}

// The caller will rely on those that are not missing, so they are kept as if they had just been uploaded. The
// caller has the bytes at hand just now, which makes it the best moment to find damage.
Response post_missing_blobs(Grid& grid, const Request& request) {
  const store::Caller& caller = request.caller;
  BlobList missing;
  std::vector<std::string> stored;
  std::uint64_t bytes_to_check = max_bytes_checked_per_list;
  for (std::string& name : from_json<BlobList>(request.body, json::Unknown::refuse).blobs) {
    const bool exists = is_sha256(name) && seems_sound(grid, request, name, bytes_to_check);
    (exists ? stored : missing.blobs).push_back(std::move(name));
  }
  grid.coordinator.write([&](store::Database& database) {
    for (const std::string& name : stored) {
      const bool theirs = caller.worker ? store::was_uploaded_by(database, name, *caller.worker)
                                        : store::blob_size(database, name, owner_limit(request)).has_value();
      theirs && !store::is_lost(database, name) ? keep_for(database, caller, name)
                                                : missing.blobs.push_back(name);
    }
  });
  return json_response(missing);
}

Response get_storage(Grid& grid, const Request& request) {
  return json_response(storage_for(grid, request.caller));
}

}  // namespace traygrid::http
