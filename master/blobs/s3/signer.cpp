#include "master/blobs/s3/signer.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <ranges>

#include "common/crypto/sha256.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::s3 {
namespace {

constexpr const char* request_algorithm = "AWS4-HMAC-SHA256";
constexpr const char* chunk_algorithm = "AWS4-HMAC-SHA256-PAYLOAD";
constexpr const char* chunked_payload = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD";

std::string hmac(std::string_view key, std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr);
  return {digest.begin(), digest.end()};
}

Fields signed_headers(const Call& call) {
  Fields headers = call.headers;
  headers["host"] = call.origin.substr(call.origin.find("//") + 2);
  return headers;
}

std::string signed_names(const Call& call) {
  const Fields headers = signed_headers(call);
  return fmt::format("{}", fmt::join(std::views::keys(headers), ";"));
}

std::string query_of(const Call& call) {
  std::string text;
  for (const auto& [name, value] : call.query)
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, percent_encoded(value));
  return text;
}

// Whoever sends the body will state its length.
BlobLink link_to(Call call) {
  call.headers.erase("content-length");
  return {
      .url = call.origin + percent_encoded(call.path, "/") + (call.query.empty() ? "" : "?") + query_of(call),
      .headers = std::move(call.headers)};
}

void frame(BlobLink& link, std::uint64_t size, const std::string& signature, const std::string& last) {
  link.before = fmt::format("{:x};chunk-signature={}\r\n", size, signature);
  link.after = fmt::format("\r\n0;chunk-signature={}\r\n\r\n", last);
}

}  // namespace

Signer::Signer(Credentials credentials, std::time_t now)
    : credentials_(std::move(credentials)),
      time_(fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now))),
      scope_(fmt::format("{}/{}/s3/aws4_request", time_.substr(0, time_.find('T')), credentials_.region)),
      key_("AWS4" + credentials_.secret_key) {
  for (std::string_view rest = scope_; !rest.empty();) key_ = hmac(key_, take_until(rest, '/'));
}

BlobLink Signer::presign(Call call, std::chrono::seconds lifetime) const {
  call.query["X-Amz-Algorithm"] = request_algorithm;
  call.query["X-Amz-Credential"] = credentials_.access_key + '/' + scope_;
  call.query["X-Amz-Date"] = time_;
  call.query["X-Amz-Expires"] = std::to_string(lifetime.count());
  if (!credentials_.session_token.empty()) call.query["X-Amz-Security-Token"] = credentials_.session_token;
  call.query["X-Amz-SignedHeaders"] = signed_names(call);
  BlobLink link = link_to(call);
  link.url += "&X-Amz-Signature=" + signature(call, "UNSIGNED-PAYLOAD");
  return link;
}

BlobLink Signer::sign_as_chunk(Call call, const Part& blob) const {
  BlobLink blank;
  frame(blank, blob.size, sha256(""), sha256(""));  // A signature is as long as a hash.
  call.headers["content-encoding"] = "aws-chunked";
  call.headers["content-length"] = std::to_string(blank.before.size() + blob.size + blank.after.size());
  call.headers["x-amz-content-sha256"] = chunked_payload;
  call.headers["x-amz-date"] = time_;
  call.headers["x-amz-decoded-content-length"] = std::to_string(blob.size);
  if (!credentials_.session_token.empty()) call.headers["x-amz-security-token"] = credentials_.session_token;

  const std::string seed = signature(call, chunked_payload);
  const std::string of_blob = chunk_signature(seed, blob.sha256);
  BlobLink link = link_to(call);
  link.headers["authorization"] =
      fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", request_algorithm,
                  credentials_.access_key, scope_, signed_names(call), seed);
  frame(link, blob.size, of_blob, chunk_signature(of_blob, sha256("")));
  return link;
}

std::string Signer::signature(const Call& call, std::string_view payload) const {
  std::string headers;
  for (const auto& [name, value] : signed_headers(call)) headers += fmt::format("{}:{}\n", name, value);
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", call.method, percent_encoded(call.path, "/"), query_of(call),
                  headers, signed_names(call), payload);
  return sign(request_algorithm, sha256(canonical));
}

std::string Signer::chunk_signature(const std::string& previous, const std::string& chunk_sha256) const {
  return sign(chunk_algorithm, fmt::format("{}\n{}\n{}", previous, sha256(""), chunk_sha256));
}

std::string Signer::sign(std::string_view algorithm, const std::string& subject) const {
  std::string digits;
  for (const char byte : hmac(key_, fmt::format("{}\n{}\n{}\n{}", algorithm, time_, scope_, subject)))
    digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

}  // namespace traygrid::s3
