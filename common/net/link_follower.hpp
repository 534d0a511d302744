// Sends signed requests to a bucket, on connections that are kept alive. It knows no token. Any thread may
// call.
#pragma once

#include <mutex>
#include <vector>

#include "common/net/http_connection.hpp"
#include "common/protocol/bucket.hpp"

namespace traygrid {

class LinkFollower {
 public:
  explicit LinkFollower(std::string authorities)
      : trust_{.authority_pem = std::move(authorities), .allows_plain_http = true} {}

  // The link gives the request its target and more headers, and frames its body. Throws as a connection does.
  HttpReply follow(const BlobLink& link, HttpRequest request, const std::stop_token& stop);

 private:
  std::unique_ptr<HttpConnection> borrow(const std::string& origin);

  Trust trust_;
  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<HttpConnection>> idle_;  // By scheme, host and port.
};

}  // namespace traygrid
