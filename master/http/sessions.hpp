// The web page's logins. A session stands for a token for some hours, and works only while that token does.
//
// Its secret has two halves, each useless alone. The master makes a cookie, which no script can read. But a
// browser sends a cookie to every port of the host, and also when another site asks it to. So the page makes
// a key as well, which stays with its origin and travels in a header. Any thread may call.
#pragma once

#include <shared_mutex>

#include "master/coordinator.hpp"
#include "master/http/message.hpp"
#include "master/store/page_sessions.hpp"

namespace traygrid::http {

class Sessions {
 public:
  explicit Sessions(Coordinator& coordinator);

  // Returns the page's key. Throws bad_input if the request bears none.
  static std::string require_key(const Request& request);
  // Of the two halves that the request bears, if it bears both.
  static std::optional<std::string> hash_in(const Request& request);
  // The hash of a running session gives that of its token. Any other is returned as it is.
  std::string token_behind(const std::string& hash) const;

  // Each returns the value for Set-Cookie, and throws bad_input if the request bears no page's key.
  std::string begin(const Request& request);
  std::string end(const Request& request);

 private:
  std::vector<std::string> spent_sessions(const std::string& token_hash) const;

  Coordinator& coordinator_;
  mutable std::shared_mutex mutex_;
  std::map<std::string, store::PageSession> sessions_;
};

}  // namespace traygrid::http
