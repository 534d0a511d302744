#include "master/http/router.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/protocol/http_status.hpp"
#include "master/http/syntax.hpp"

namespace traygrid::http {
namespace {

// Of the token or the session that the request bears, or that its ticket stands for. Any other
// kind of authorization, such as a password, is meant for a proxy.
std::optional<std::string> token_hash_of(const Grid& grid, const Route& route, const Request& request) {
  if (route.method == "GET" && request.parameter(Tickets::parameter))
    return grid.tickets.redeem({route.path, request.parameters});
  const std::string header = request.header("authorization").value_or("");
  std::string_view token = header;
  const std::string_view scheme = take_until(token, ' ');
  return lower_case(scheme) == "bearer" ? std::optional(sha256(token)) : Sessions::hash_in(request);
}

// Whom the route is for, if not for this caller.
std::optional<std::string_view> meant_for(Audience audience, const store::Caller& caller) {
  const bool person = is_person(caller.role);
  const auto unless = [](bool admitted, std::string_view whom) {
    return admitted ? std::nullopt : std::optional(whom);
  };
  switch (audience) {
    case Audience::anyone: break;
    case Audience::members: return unless(person || caller.worker, "users and workers that have joined");
    case Audience::invited_people:
    case Audience::users: return unless(person, "users and admins");
    case Audience::scrapers:
      return unless(person || caller.role == Role::metrics, "users, admins and scrapers");
    case Audience::admins: return unless(caller.role == Role::admin, "admins");
    case Audience::joining_workers: return unless(caller.role == Role::worker, "workers");
    case Audience::workers: return unless(caller.worker.has_value(), "workers that have joined");
  }
  return std::nullopt;
}

// An invite whose uses are counted is only good for getting a token of one's own. A worker may repeat the
// join that took the last use, for the reply may have been lost.
void require_use_allowed(const Route& route, const store::Caller& caller) {
  if (!caller.uses_left || caller.worker) return;
  if (caller.uses_left == 0 && route.handler != decltype(route.handler)(post_join)) throw store::used_up();
  if (is_person(caller.role) && route.audience != Audience::invited_people) {
    throw forbidden(
        "this invite is good for a number of logins, and for nothing else: give it to 'traygrid login'");
  }
}

class RoutedExchange final : public Exchange {
 public:
  RoutedExchange(Grid& grid, const Route& route, Request request)
      : grid_(grid), route_(route), request_(std::move(request)) {
    if (route.audience != Audience::anyone) allowance_.emplace(grid.allowances, request_.caller);
  }

  std::uint64_t body_limit() const override { return route_.body_limit; }

  bool has_token() const override { return allowance_.has_value(); }

  void receive(std::string_view piece) override {
    require_live_token();
    const auto* begin_upload = std::get_if<Uploading*>(&route_.handler);
    if (begin_upload != nullptr && !upload_) upload_ = (*begin_upload)(grid_, request_);
    if (upload_) return upload_->append(piece);
    if (allowance_) allowance_->hold_body(request_.body.size() + piece.size());
    request_.body += piece;
  }

  std::function<void()> finish(const Respond& respond) override {
    if (const auto* wait = std::get_if<Waiting*>(&route_.handler)) return (*wait)(grid_, request_, respond);
    Response response = upload_ ? upload_->finish() : std::get<Answering*>(route_.handler)(grid_, request_);
    if (response.stream) response.stream = watched(std::move(response.stream));
    respond([response = std::move(response)]() mutable { return std::move(response); });
    return {};
  }

 private:
  void require_live_token() const {
    if (!has_token()) return;
    const auto caller = grid_.tokens.find_by_hash(grid_.sessions.token_behind(request_.token_hash));
    if (!caller)
      throw Error(Error::Kind::unauthenticated, "this token has just been revoked, or has expired");
    if (caller->role != request_.caller.role)
      throw unavailable("this token's role has just changed: ask again");
  }

  std::function<Piece()> watched(std::function<Piece()> stream) {
    return [this, stream = std::move(stream)] {
      require_live_token();
      Piece piece = stream();
      if (allowance_) allowance_->hold_body(piece.held_bytes);
      return piece;
    };
  }

  Grid& grid_;
  const Route& route_;
  Request request_;
  std::optional<Allowance> allowance_;
  std::unique_ptr<Upload> upload_;
};

std::variant<Response, std::shared_ptr<Exchange>> enter(Grid& grid, const Route& route, Request request) {
  if (route.audience != Audience::anyone) {
    request.token_hash = token_hash_of(grid, route, request).value_or("");
    const std::string token_hash = grid.sessions.token_behind(request.token_hash);
    const auto caller = grid.tokens.find_by_hash(token_hash);
    if (!caller && request.parameter(Tickets::parameter))
      return problem_response(401, "this ticket has expired, or is not for this request; ask for a new one");
    if (caller && caller->sign_on && !grid.proxy)
      return problem_response(401, "single sign-on has been turned off; ask the grid's admin for an invite");
    if (!caller)
      return problem_response(
          401, "the master does not know this token, or it has expired; ask its admin for an invite");
    if (const auto audience = meant_for(route.audience, *caller)) {
      return problem_response(403, fmt::format("this is for {}, and the token has the role '{}'", *audience,
                                               name_of(caller->role)));
    }
    request.caller = *caller;
    if (!caller->worker) grid.tokens.uses().note(token_hash);
  }
  try {
    require_use_allowed(route, request.caller);
    return std::make_shared<RoutedExchange>(grid, route, std::move(request));
  } catch (const Error& refusal) {
    return problem_response(http_status_of(refusal.kind()), refusal.what());
  }
}

}  // namespace

std::variant<Response, std::shared_ptr<Exchange>> admit(Grid& grid, Request request) {
  std::string_view query = request.target;
  const std::string_view path = take_until(query, '?');
  std::vector<std::string_view> allowed;
  for (const Route& route : routes()) {
    auto captured = match(route.path, path);
    if (captured && route.method == request.method) {
      request.parameters = std::move(*captured);
      add_query(request.parameters, query);
      return enter(grid, route, std::move(request));
    }
    if (captured) allowed.push_back(route.method);
  }
  if (allowed.empty()) return problem_response(404, fmt::format("there is no route {}", path));
  Response refusal = problem_response(405, fmt::format("{} takes {}", path, fmt::join(allowed, " and ")));
  refusal.headers["Allow"] = fmt::format("{}", fmt::join(allowed, ", "));
  return refusal;
}

}  // namespace traygrid::http
