#include "master/blobs/s3/bucket.hpp"

#include <openssl/evp.h>
#include <pugixml.hpp>

#include <array>

#include "common/crypto/base64.hpp"

namespace traygrid::s3 {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 30s;
constexpr auto link_lifetime = 15min;
constexpr auto quick_failure = 1s;  // Such as that of a connection which the store has just closed.
constexpr int most_tries = 3;
constexpr std::time_t harmless_skew_s = 30;
constexpr std::size_t max_message_bytes = 300;
constexpr int range_not_satisfiable = 416;

// What is no XML gives an empty document.
pugi::xml_document parse_xml(std::string_view text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size());
  return document;
}

// Gives the text of one child of the root.
std::string element(std::string_view xml, const char* name) {
  return parse_xml(xml).document_element().child_value(name);
}

bool is_success(const HttpReply& reply) { return reply.status / 100 == 2; }

std::optional<std::time_t> time_of(const HttpReply& reply) {
  std::tm time{};
  if (::strptime(reply.date.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &time) == nullptr) return std::nullopt;
  return ::timegm(&time);
}

// Every store holds a body against this.
std::string md5_in_base64(std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, EVP_md5(), nullptr);
  return to_base64(std::string(digest.begin(), digest.begin() + size));
}

}  // namespace

Bucket::Bucket(Settings settings, std::stop_token stop)
    : settings_(std::move(settings)), stop_(std::move(stop)), follower_(settings_.authorities) {}

std::optional<std::string> Bucket::get(const std::string& key) {
  return contents(send(own_call("GET", key)));
}

std::optional<std::string> Bucket::get(const std::string& key, std::uint64_t offset, std::uint64_t size) {
  Call ranged = own_call("GET", key);
  ranged.headers["range"] = fmt::format("bytes={}-{}", offset, offset + size - 1);
  HttpReply reply = send(ranged);
  return reply.status == range_not_satisfiable ? "" : contents(std::move(reply));
}

void Bucket::put(const std::string& key, std::string_view bytes) {
  Call writing = own_call("PUT", key);
  writing.headers["content-md5"] = md5_in_base64(bytes);
  if (const HttpReply reply = send(writing, bytes); !is_success(reply)) fail(reply, "write to");
}

// A copy that fails may do so after a head of success.
void Bucket::copy(const std::string& from, const std::string& to) {
  Call copying = own_call("PUT", to);
  copying.headers = {{"x-amz-copy-source", copy_source(from)}, {"x-amz-metadata-directive", "REPLACE"}};
  const HttpReply reply = send(copying);
  if (!is_success(reply) || !parse_xml(reply.body).child("CopyObjectResult")) fail(reply, "copy within");
}

void Bucket::remove(const std::string& key) {
  const HttpReply reply = send(own_call("DELETE", key));
  if (!is_success(reply) && element(reply.body, "Code") != "NoSuchKey") fail(reply, "delete from");
}

std::vector<std::string> Bucket::list(const std::string& folder) {
  const std::string start = settings_.prefix + folder;
  Call listing{"GET", settings_.place.origin, settings_.place.path.empty() ? "/" : settings_.place.path};
  listing.query = {{"list-type", "2"}, {"prefix", start}};
  for (std::vector<std::string> names;;) {
    const HttpReply reply = send(listing);
    if (!is_success(reply)) fail(reply, "list");
    const pugi::xml_document document = parse_xml(reply.body);
    for (const pugi::xml_node object : document.document_element().children("Contents")) {
      if (const std::string_view key = object.child_value("Key"); key.starts_with(start))
        names.emplace_back(key.substr(start.size()));
    }
    const std::string next = document.document_element().child_value("NextContinuationToken");
    if (next.empty()) return names;
    listing.query["continuation-token"] = next;
  }
}

Call Bucket::call(std::string method, const std::string& key, const Place& place) const {
  return {std::move(method), place.origin, fmt::format("{}/{}{}", place.path, settings_.prefix, key)};
}

Signer Bucket::signer() const { return {settings_.credentials, std::time(nullptr) + store_ahead_s_}; }

std::string Bucket::copy_source(const std::string& key) const {
  return fmt::format("/{}/{}{}", settings_.bucket, settings_.prefix, key);
}

HttpReply Bucket::follow(const BlobLink& link, const HttpRequest& request) {
  try {
    HttpReply reply = follower_.follow(link, request, stop_);
    const std::time_t now = std::time(nullptr);
    const std::time_t ahead_s = time_of(reply).value_or(now + store_ahead_s_) - now;
    if (std::abs(ahead_s - store_ahead_s_) > harmless_skew_s) store_ahead_s_ = ahead_s;
    return reply;
  } catch (const Error& error) {
    const Error failure = unavailable("the master cannot use {}: {}", settings_.address(), error.what());
    if (error.retry_can_help()) throw Error(failure);
    throw Refusal(failure);
  }
}

Call Bucket::own_call(std::string method, const std::string& key) const {
  return call(std::move(method), key, settings_.place);
}

// Every call may be repeated. One is if it fails at once, or has shown our clock to be wrong.
HttpReply Bucket::send(const Call& call, std::string_view body) {
  const auto deadline = std::chrono::steady_clock::now() + quick_failure;
  for (int tries = 1;; ++tries) {
    const auto may_repeat = [&] { return tries < most_tries && std::chrono::steady_clock::now() < deadline; };
    const std::time_t assumed_s = store_ahead_s_;
    try {
      HttpReply reply = follow(signer().presign(call, link_lifetime),
                               {.method = call.method, .body = body, .patience = patience});
      const bool misdated = assumed_s != store_ahead_s_ && tries < most_tries;
      const bool worth_repeating = misdated || (reply.status / 100 == 5 && may_repeat());
      if (is_success(reply) || !worth_repeating) return reply;
    } catch (const Error&) {
      if (!may_repeat()) throw;
    }
  }
}

std::optional<std::string> Bucket::contents(HttpReply reply) const {
  if (is_success(reply)) return std::move(reply.body);
  if (element(reply.body, "Code") == "NoSuchKey") return std::nullopt;
  fail(reply, "read");
}

void Bucket::fail(const HttpReply& reply, std::string_view action) const {
  const std::string code = element(reply.body, "Code");
  const std::string cause = code.empty() ? "" : fmt::format(", {}: {}", code, element(reply.body, "Message"));
  const Error error =
      unavailable("the master cannot {} {}: {} answered HTTP {}{}", action, settings_.address(),
                  settings_.place.origin, reply.status, cause.substr(0, max_message_bytes));
  if (reply.status / 100 == 5) throw Error(error);
  throw Refusal(error);
}

}  // namespace traygrid::s3
