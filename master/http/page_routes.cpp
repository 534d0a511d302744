// The web page's own files, from master/web. All that it shows comes through the API.

#include "common/crypto/sha256.hpp"
#include "master/http/routes.hpp"

namespace traygrid::embedded {
std::optional<std::string_view> page_file(std::string_view relative_path);
}

namespace traygrid::http {
namespace {

// Nothing inline, nothing from elsewhere, no markup made from text, and no place in another site's frame.
constexpr std::string_view security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

std::string content_type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

Response file_response(std::string_view name) {
  const auto bytes = embedded::page_file(name);
  if (!bytes) throw not_found("the page has no such file; reload it");
  return {.content_type = content_type_of(name),
          .headers = {{"Cache-Control", "no-cache"},
                      {"Content-Security-Policy", std::string(security_policy)},
                      {"Cross-Origin-Opener-Policy", "same-origin"},
                      {"Referrer-Policy", "no-referrer"}},
          .body = std::string(*bytes)};
}

}  // namespace

Response get_page(Grid& /*grid*/, const Request& /*request*/) { return file_response("index.html"); }

Response get_page_file(Grid& /*grid*/, const Request& request) {
  return file_response(request.parameters.at("file"));
}

// A session begins no other, or it need never end.
Response post_session(Grid& grid, const Request& request) {
  if (request.token_hash == Sessions::hash_in(request))
    throw forbidden("only an invite's token begins a session");
  Request login = request;
  if (std::exchange(login.caller.uses_left, std::nullopt))
    login.token_hash = sha256(grid.tokens.log_in(request.token_hash));
  Response response = get_grid(grid, login);
  response.headers["Set-Cookie"] = grid.sessions.begin(login);
  return response;
}

Response delete_session(Grid& grid, const Request& request) {
  Response response = get_grid(grid, request);
  response.headers["Set-Cookie"] = grid.sessions.end(request);
  return response;
}

}  // namespace traygrid::http
