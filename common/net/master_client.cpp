#include "common/net/master_client.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/pin.hpp"
#include "common/crypto/sha256.hpp"
#include "common/net/link_allowance.hpp"
#include "common/net/resume.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/http_status.hpp"
#include "common/protocol/status.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

constexpr std::uint64_t max_invite_bytes = 64 << 10;
constexpr std::chrono::seconds probe_patience{5};
constexpr std::chrono::seconds patience_among_several{15};  // For a question, if another URL is left to ask.

std::optional<Problem> problem_in(const HttpReply& reply) {
  auto problem = or_nothing([&] { return from_json<Problem>(reply.body); });
  return problem && problem->status == reply.status ? problem : std::nullopt;
}

// A reply that is not one of the master's problems comes from something in between, which may pass.
Error error_in(const HttpReply& reply) {
  const auto problem = problem_in(reply);
  if (!problem) return unavailable("something other than the master answered HTTP {}", reply.status);
  return {error_kind_of(reply.status), problem->detail};
}

bool is_from_standby(const HttpReply& reply) {
  const auto problem = problem_in(reply);
  return problem && problem->title == standby_title;
}

}  // namespace

Access read_invite(const std::string& text) {
  if (text.find("://") != std::string::npos || text.find("token=") != std::string::npos)
    return parse_invite(text);
  return blaming("cannot read an invite from " + text,
                 [&] { return parse_invite(decode_text(read_file(text, max_invite_bytes), "it")); });
}

std::string MasterClient::call(HttpRequest request, const std::stop_token& stop) {
  return ask(std::move(request), stop).body;
}

void MasterClient::put_blob(const std::string& sha256, std::string_view bytes, const std::stop_token& stop) {
  if (bucket_.put(sha256, bytes, stop)) return;
  call({.method = "PUT",
        .target = "/blobs/" + sha256,
        .headers = {{"Content-Type", "application/octet-stream"}},
        .body = bytes,
        .meter = meter_.for_blob(bytes.size()),
        .carries_file = true},
       stop);
}

std::string MasterClient::get_part(const Part& part, const std::stop_token& stop) {
  if (!part.is_blob()) return from_base64(part.data);
  std::optional<std::string> direct = bucket_.get(part, stop);
  if (direct && sha256(*direct) == part.sha256) return std::move(*direct);
  direct.reset();
  // The master is spared the hashing unless the first copy that it sends is wrong.
  for (const char* query : {"?verify=false", ""}) {
    std::string bytes = download_blob(part, meter_, [&](HttpRequest request) {
      request.target = "/blobs/" + part.sha256 + query;
      try {
        return ask(std::move(request), stop);
      } catch (const Error& error) {
        if (error.kind() == Error::Kind::not_found) throw BlobLost(error, part.sha256);
        throw;
      }
    });
    if (sha256(bytes) == part.sha256) return bytes;
  }
  throw unavailable("blob {} is sound on the master, but was changed on its way here", part.sha256);
}

Access MasterClient::access() const {
  const std::scoped_lock lock(mutex_);
  return access_;
}

void MasterClient::learn_urls(const std::vector<std::string>& urls) {
  const std::scoped_lock lock(mutex_);
  access_.learn(std::string(access_.urls.front()), urls);
}

HttpReply MasterClient::ask(HttpRequest request, const std::stop_token& stop) {
  request.target = "/api/v1" + request.target;
  request.headers["Authorization"] = "Bearer " + access().token;
  if (!request.body.empty()) request.headers.try_emplace("Content-Type", "application/json");
  const bool large = request.body.size() > BodyLimit::least_bytes;
  HttpReply reply = large ? send_minding_size(request, stop) : send_to_any(request, stop);
  if (reply.status / 100 == 2) return reply;
  if (is_from_standby(reply)) throw StandingBy(error_in(reply));
  throw error_in(reply);
}

// A proxy that caps bodies either says so or hangs up. Hanging up means that only if a small request passes.
HttpReply MasterClient::send_minding_size(const HttpRequest& request, const std::stop_token& stop) {
  try {
    HttpReply reply = send_to_any(request, stop);
    if (error_kind_of(reply.status) != Error::Kind::too_large || problem_in(reply)) return reply;
  } catch (const Error& error) {
    if (!error.retry_can_help() || link_allowance().bars_files() || !is_up(stop)) throw;
  }
  body_limit_.note_refusal(request.body.size());
  throw BodyRefused(
      unavailable("a request of {} did not reach the master, which is up; a proxy may limit their size",
                  format_size(request.body.size())));
}

bool MasterClient::is_up(const std::stop_token& stop) {
  const auto reply =
      or_nothing([&] { return send_to_any({.target = "/healthz", .patience = probe_patience}, stop); });
  return reply && reply->status / 100 == 2;
}

// Every call of the API may be repeated, so one that fails at one URL is sent to the next. So is one
// that a master cannot serve now, for another may have taken over.
HttpReply MasterClient::send_to_any(const HttpRequest& request, const std::stop_token& stop) {
  std::optional<Error> first_error;
  std::optional<HttpReply> excuse;
  const std::vector<std::string> urls = access().urls;
  for (const std::string& url : urls) {
    try {
      HttpRequest sent = request;
      if (request.method == "GET" && url != urls.back())
        sent.patience = std::min<std::chrono::milliseconds>(request.patience, patience_among_several);
      auto connection = borrow(url, stop);
      HttpReply reply = connection->send(sent, stop);
      if (reply.status / 100 == 5 && urls.size() > 1) {
        if (!excuse || is_from_standby(*excuse)) excuse = std::move(reply);
        continue;
      }
      give_back(url, std::move(connection));
      return reply;
    } catch (const Error& error) {
      if (stop.stop_requested()) throw;  // That says nothing against this URL.
      if (!first_error) first_error = error;
      const std::scoped_lock lock(mutex_);
      idle_.clear();  // They may be dead too, and each would take a time-out to show it.
    }
  }
  if (excuse) return *excuse;
  throw first_error.value_or(unavailable("no URL of the master is known"));
}

std::unique_ptr<HttpConnection> MasterClient::borrow(const std::string& url, const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); url == access_.urls.front() && !idle_.empty()) {
    auto connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }
  const Url parsed = Url::parse(url);
  return std::make_unique<HttpConnection>(parsed, trust_for(parsed, stop));
}

void MasterClient::give_back(const std::string& url, std::unique_ptr<HttpConnection> connection) {
  const std::scoped_lock lock(mutex_);
  if (url != access_.urls.front()) {
    idle_.clear();
    access_.learn(url, std::vector(access_.urls));
  }
  idle_.push_back(std::move(connection));
}

Trust MasterClient::trust_for(const Url& url, const std::stop_token& stop) {
  const std::string pin = access().pin;
  if (pin.empty()) return {Trust::Kind::system};
  if (const std::scoped_lock lock(mutex_); !authority_pem_.empty())
    return {Trust::Kind::authority, authority_pem_};

  const HttpReply reply = HttpConnection(url, {Trust::Kind::anyone}).send({.target = "/ca.pem"}, stop);
  if (reply.status / 100 == 5) throw error_in(reply);
  if (pin_of(reply.body) != pin) {
    throw untrusted(
        "{} is not the master that made this invite: its certificate does not match the pin, so "
        "the token was not sent. Ask the admin for a new invite",
        url.text());
  }
  const std::scoped_lock lock(mutex_);
  authority_pem_ = reply.body;
  return {Trust::Kind::authority, authority_pem_};
}

}  // namespace traygrid
