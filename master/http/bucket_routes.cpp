// Links by which blobs go straight to and from the bucket.

#include "master/blobs/bucket_blobs.hpp"
#include "master/http/blob_access.hpp"

namespace traygrid::http {
namespace {

BucketBlobs& bucket_of(Grid& grid) {
  if (grid.blobs.bucket() == nullptr)
    throw conflict("this grid has no bucket; its blobs go through the master");
  return *grid.blobs.bucket();
}

UploadNotice notice_in(const Request& request) {
  auto notice = from_json<UploadNotice>(request.body, json::Unknown::refuse);
  if (notice.size == 0 || notice.size > max_blob_bytes)
    throw bad_input("a link is for a blob of 1 to {} bytes", max_blob_bytes).in_field("size");
  return notice;
}

}  // namespace

Response get_bucket(Grid& grid, const Request& /*request*/) {
  return json_response(grid.blobs.bucket() == nullptr ? BucketStatus() : grid.blobs.bucket()->status());
}

Response get_blob_link(Grid& grid, const Request& request) {
  return json_response(bucket_of(grid).download_link(readable_blob(grid, request).sha256));
}

Response post_upload_link(Grid& grid, const Request& request) {
  const Part blob{blob_name(request), notice_in(request).size};
  require_room_for(grid, request.caller, blob);
  return json_response(bucket_of(grid).upload_link(blob, request.token_hash));
}

Response post_uploaded(Grid& grid, const Request& request) {
  const UploadNotice notice = notice_in(request);
  const Part blob{blob_name(request), notice.size};
  const BlobStore::Pin pin = grid.blobs.pin(blob.sha256);
  bucket_of(grid).accept_upload(blob, request.token_hash, notice.upload);
  std::filesystem::remove(grid.blobs.path_of(blob.sha256));  // From before the bucket, and perhaps damaged.
  register_blobs(grid, request.caller, {blob});
  return json_response(blob, 201);
}

}  // namespace traygrid::http
