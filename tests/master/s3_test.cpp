// The signatures are those of the examples in Amazon's S3 API reference. Nothing here opens a connection.

#include <doctest/doctest.h>

#include "common/crypto/sha256.hpp"
#include "master/blobs/s3/signer.hpp"

namespace traygrid::s3 {
namespace {

constexpr std::time_t may_24_2013 = 1369353600;

Credentials example_keys() {
  return {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "", "us-east-1"};
}

TEST_CASE("a URL is signed as in Amazon's example") {
  const BlobLink link =
      Signer(example_keys(), may_24_2013)
          .presign({"GET", "https://examplebucket.s3.amazonaws.com", "/test.txt"}, std::chrono::days(1));
  CHECK(link.url ==
        "https://examplebucket.s3.amazonaws.com/test.txt?X-Amz-Algorithm=AWS4-HMAC-SHA256"
        "&X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F20130524%2Fus-east-1%2Fs3%2Faws4_request"
        "&X-Amz-Date=20130524T000000Z&X-Amz-Expires=86400&X-Amz-SignedHeaders=host"
        "&X-Amz-Signature=aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404");
}

TEST_CASE("chunks are signed as in Amazon's example") {
  const Signer signer(example_keys(), may_24_2013);
  const std::string payload = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD";
  const Call call{.method = "PUT",
                  .origin = "https://s3.amazonaws.com",
                  .path = "/examplebucket/chunkObject.txt",
                  .headers = {{"content-encoding", "aws-chunked"},
                              {"content-length", "66824"},
                              {"x-amz-content-sha256", payload},
                              {"x-amz-date", "20130524T000000Z"},
                              {"x-amz-decoded-content-length", "66560"},
                              {"x-amz-storage-class", "REDUCED_REDUNDANCY"}}};
  const std::string seed = signer.signature(call, payload);
  CHECK(seed == "4f232c4386841ef735655705268965c44a0e4690baa4adea153f7db9fa80a0a9");
  CHECK(signer.chunk_signature(seed, sha256(std::string(65536, 'a'))) ==
        "ad80c730a21e5b8d04586a2213dd63b9a0e99e0e2307b0ade35a65485a288648");
}

TEST_CASE("a session token is part of what is signed") {
  Credentials keys = example_keys();
  keys.session_token = "a/b+c=";
  const Signer signer(keys, may_24_2013);
  const Call call{"PUT", "https://store.example", "/bucket/key"};
  CHECK(signer.presign(call, std::chrono::minutes(1))
            .url.find("&X-Amz-Security-Token=a%2Fb%2Bc%3D&X-Amz-SignedHeaders=") != std::string::npos);
  const BlobLink chunk = signer.sign_as_chunk(call, {sha256("a"), 1});
  CHECK(chunk.headers.at("x-amz-security-token") == keys.session_token);
  CHECK(chunk.headers.at("authorization").find(";x-amz-security-token,") != std::string::npos);
}

TEST_CASE("a bucket is named by the host at Amazon, and by the path elsewhere") {
  const auto place_of = [](const char* address, const char* endpoint) {
    const Place place =
        settings_of({.address = address, .endpoint = endpoint, .credentials = example_keys()}).place;
    return place.origin + place.path;
  };
  CHECK(place_of("s3://lab/grid/", "") == "https://lab.s3.us-east-1.amazonaws.com");
  CHECK(place_of("s3://our.lab", "") == "https://s3.us-east-1.amazonaws.com/our.lab");
  CHECK(place_of("s3://lab", "https://store.example:443/") == "https://store.example/lab");
  CHECK(place_of("s3://lab", "http://[::1]:8333") == "http://[::1]:8333/lab");
}

}  // namespace
}  // namespace traygrid::s3
