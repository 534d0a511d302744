// Single sign-on. The proxy's word is taken here alone, and only begins a session of the page. So although a
// proxy may name the user in every request, also in one that another site has caused, no such request can
// act for them: it lacks the page's key.

#include "master/http/routes.hpp"
#include "master/people.hpp"

namespace traygrid::http {
namespace {

// A person who leaves the lab loses their sign-on, but the master does not learn of that.
constexpr std::chrono::days life_of_invite{90};

std::optional<std::string> visitor_of(const Grid& grid, const Request& request) {
  return grid.proxy ? grid.proxy->visitor_of(request) : std::nullopt;
}

}  // namespace

Response get_sign_on(Grid& grid, const Request& request) {
  Response response = json_response(SignOnStatus{visitor_of(grid, request)});
  response.headers["Cache-Control"] = "no-store";
  return response;
}

Response post_sign_on(Grid& grid, const Request& request) {
  const auto visitor = visitor_of(grid, request);
  if (!visitor) throw forbidden("no trusted proxy has said who you are; log in with an invite");
  // A browser sends the key's header for another site only if a proxy has been told to allow that.
  Sessions::require_key(request);
  if (request.header("sec-fetch-site").value_or("same-origin") != "same-origin")
    throw forbidden("only the grid's own page may sign on");

  Request login = request;
  login.token_hash = People(grid.coordinator, grid.tokens).sign_on(*visitor);
  const auto caller = grid.tokens.find_by_hash(login.token_hash);
  if (!caller) throw forbidden("an admin has just removed you from this grid");
  login.caller = *caller;
  grid.tokens.uses().note(login.token_hash);
  Response response = get_grid(grid, login);
  response.headers["Set-Cookie"] = grid.sessions.begin(login);
  return response;
}

// An invite makes no other, or it need never expire.
Response post_own_invite(Grid& grid, const Request& request) {
  if (!request.caller.sign_on)
    throw forbidden("this is for those who have signed on; ask an admin for an invite");
  const std::int64_t expiry = store::seconds_after(life_of_invite);
  InviteReply reply{{.role = request.caller.role, .name = request.caller.name, .expires = life_of_invite}};
  reply.token = grid.tokens.log_in(grid.sessions.token_behind(request.token_hash), expiry);
  reply.invite = format_invite({grid.urls, grid.authority.pin, reply.token});
  reply.expires_at = store::format_timestamp(expiry);
  return json_response(reply, 201);
}

}  // namespace traygrid::http
