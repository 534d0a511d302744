#include "common/net/link_follower.hpp"

#include "common/base/error.hpp"

namespace traygrid {

HttpReply LinkFollower::follow(const BlobLink& link, HttpRequest request, const std::stop_token& stop) {
  const std::size_t host = link.url.find("//") + 2;
  const std::size_t path = link.url.find('/', host);
  if (path == std::string::npos) throw bad_input("a link to the bucket has no path");
  const std::string origin = link.url.substr(0, path);
  request.target = link.url.substr(path);
  request.headers["Host"] = origin.substr(host);  // As it was signed, which is without a default port.
  request.headers.insert(link.headers.begin(), link.headers.end());

  std::string framed;
  if (!link.before.empty()) {
    framed.reserve(link.before.size() + request.body.size() + link.after.size());
    request.body = framed.append(link.before).append(request.body).append(link.after);
  }
  std::unique_ptr<HttpConnection> connection = borrow(origin);
  try {
    HttpReply reply = connection->send(request, stop);
    const std::scoped_lock lock(mutex_);
    idle_.emplace(origin, std::move(connection));
    return reply;
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    idle_.clear();  // They may be dead too, and each would take a time-out to show it.
    throw;
  }
}

std::unique_ptr<HttpConnection> LinkFollower::borrow(const std::string& origin) {
  if (const std::scoped_lock lock(mutex_); auto idle = idle_.extract(origin)) return std::move(idle.mapped());
  return std::make_unique<HttpConnection>(Url::parse(origin), trust_);
}

}  // namespace traygrid
