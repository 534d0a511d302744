// Calls to the master's API: finds a URL that works, checks the pin, sends the token, and turns problems back
// into Errors. Any number of threads may call at once; each call borrows a kept-alive connection.
#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/net/body_limit.hpp"
#include "common/net/bucket_client.hpp"
#include "common/net/http_connection.hpp"
#include "common/protocol/file.hpp"
#include "common/protocol/invite.hpp"
#include "common/protocol/json.hpp"

namespace traygrid {

// The master has no sound copy of a blob: it is damaged, or gone. The master knows that by now, and has
// begun to compute it again if it is a result.
class BlobLost : public Error {
 public:
  BlobLost(const Error& error, std::string sha256) : Error(error), sha256_(std::move(sha256)) {}

  const std::string& sha256() const { return sha256_; }

 private:
  std::string sha256_;
};

// A master has answered, but none is active: a takeover is under way, or the database is away.
class StandingBy : public Error {
 public:
  explicit StandingBy(const Error& error) : Error(error) {}
};

// `text` is an invite, or the path of a file that holds one.
Access read_invite(const std::string& text);

class MasterClient {
 public:
  explicit MasterClient(Access access) : access_(std::move(access)) {}

  // Returns the body of a successful reply. The target is relative to /api/v1.
  std::string call(HttpRequest request, const std::stop_token& stop = {});

  template <typename Reply>
  Reply get(const std::string& target, const std::stop_token& stop = {}) {
    return from_json<Reply>(call({.target = target}, stop));
  }

  template <typename Reply, typename Body>
  Reply post(const std::string& target, const Body& body, const std::stop_token& stop = {}) {
    return from_json<Reply>(call({.method = "POST", .target = target, .body = to_json(body)}, stop));
  }

  // Sends the request as it is, without the token, and returns the reply whatever its status.
  HttpReply send_to_any(const HttpRequest& request, const std::stop_token& stop);

  // Blobs go straight to and from the grid's bucket, if it has one that we can reach.
  void put_blob(const std::string& sha256, std::string_view bytes, const std::stop_token& stop = {});
  // The bytes of a blob, checked against its name, or of an inline part. A broken download resumes. Throws
  // BlobLost if the master has no sound copy.
  std::string get_part(const Part& part, const std::stop_token& stop = {});
  BucketClient& bucket() { return bucket_; }
  TransferMeter& meter() { return meter_; }

  // Unbounded until a call throws BodyRefused, and then less than that call's body.
  std::size_t body_limit() const { return body_limit_.bytes(); }

  // The URL that last worked comes first.
  Access access() const;
  void learn_urls(const std::vector<std::string>& urls);

 private:
  HttpReply ask(HttpRequest request, const std::stop_token& stop);
  HttpReply send_minding_size(const HttpRequest& request, const std::stop_token& stop);
  bool is_up(const std::stop_token& stop);
  std::unique_ptr<HttpConnection> borrow(const std::string& url, const std::stop_token& stop);
  void give_back(const std::string& url, std::unique_ptr<HttpConnection> connection);
  Trust trust_for(const Url& url, const std::stop_token& stop);

  mutable std::mutex mutex_;
  Access access_;
  std::string authority_pem_;
  std::vector<std::unique_ptr<HttpConnection>> idle_;  // All to the first URL.
  BodyLimit body_limit_;
  TransferMeter meter_;
  BucketClient bucket_{*this};
};

}  // namespace traygrid
