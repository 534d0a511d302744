#include "master/http/sessions.hpp"

#include <ctime>

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/protocol/page_key.hpp"
#include "master/http/syntax.hpp"

namespace traygrid::http {
namespace {

constexpr std::chrono::seconds lifetime = std::chrono::hours(12);
constexpr std::size_t max_sessions_per_token = 100;
constexpr std::size_t least_key_bytes = 32;

// Each session has a name of its own, so that grids on one host do not log each other out.
std::string cookie_name(const std::string& key) { return "traygrid-" + sha256(key).substr(0, 8); }

// No token has a line break, so a session's secret cannot be passed off as one.
std::string hash_of(std::string_view cookie, const std::string& key) {
  return sha256(fmt::format("{}\n{}", cookie, key));
}

// Only the browser knows whether it speaks TLS, for a proxy or a relay may stand in between.
std::string cookie_header(const Request& request, std::string_view value, std::chrono::seconds age) {
  const bool is_plain = request.header("origin").value_or("").starts_with("http://");
  return fmt::format("{}={}; Max-Age={}; Path=/api/; HttpOnly; SameSite=Strict{}",
                     cookie_name(Sessions::require_key(request)), value, age.count(),
                     is_plain ? "" : "; Secure");
}

}  // namespace

Sessions::Sessions(Coordinator& coordinator)
    : coordinator_(coordinator), sessions_(coordinator.write(store::load_page_sessions)) {}

std::string Sessions::require_key(const Request& request) {
  std::string key = request.header(page_key_header).value_or("");
  if (key.size() < least_key_bytes)
    throw bad_input("a session needs the header Traygrid-Page-Key, with at least {} random characters",
                    least_key_bytes);
  return key;
}

std::optional<std::string> Sessions::hash_in(const Request& request) {
  const auto key = request.header(page_key_header);
  const auto header = request.header("cookie");
  if (!key || !header) return std::nullopt;
  const std::string name = cookie_name(*key);
  for (std::string_view cookies = *header; !cookies.empty();) {
    std::string_view cookie = take_until(cookies, ';');
    if (take_until(cookie, '=').ends_with(name)) return hash_of(cookie, *key);
  }
  return std::nullopt;
}

std::string Sessions::token_behind(const std::string& hash) const {
  const std::shared_lock lock(mutex_);
  const auto found = sessions_.find(hash);
  return found != sessions_.end() && std::time(nullptr) < found->second.ends_at ? found->second.token_hash
                                                                                : hash;
}

std::string Sessions::begin(const Request& request) {
  const std::string cookie = random_token();
  const std::string hash = hash_of(cookie, require_key(request));
  const store::PageSession session{request.token_hash, std::time(nullptr) + lifetime.count()};
  const std::vector<std::string> spent = spent_sessions(session.token_hash);
  coordinator_.write([&](store::Database& database) {
    for (const std::string& each : spent) store::remove_page_session(database, each);
    store::add_page_session(database, hash, session);
  });
  const std::scoped_lock lock(mutex_);
  for (const std::string& each : spent) sessions_.erase(each);
  sessions_.emplace(hash, session);
  return cookie_header(request, cookie, lifetime);
}

std::string Sessions::end(const Request& request) {
  std::string header = cookie_header(request, "", {});
  const std::string hash = hash_in(request).value_or("");
  coordinator_.write(store::remove_page_session, hash);
  const std::scoped_lock lock(mutex_);
  sessions_.erase(hash);
  return header;
}

// Those that have ended, and the oldest of this token's if it has too many for one more.
std::vector<std::string> Sessions::spent_sessions(const std::string& token_hash) const {
  std::vector<std::string> spent;
  std::multimap<std::int64_t, std::string> of_token;
  const std::int64_t now = std::time(nullptr);
  const std::shared_lock lock(mutex_);
  for (const auto& [hash, session] : sessions_) {
    if (session.ends_at <= now) {
      spent.push_back(hash);
    } else if (session.token_hash == token_hash) {
      of_token.emplace(session.ends_at, hash);
    }
  }
  while (of_token.size() >= max_sessions_per_token)
    spent.push_back(of_token.extract(of_token.begin()).mapped());
  return spent;
}

}  // namespace traygrid::http
