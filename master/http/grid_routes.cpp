#include "master/http/routes.hpp"
#include "master/store/releases.hpp"

namespace traygrid::embedded {
std::string_view api_description();
}

namespace traygrid::http {

Response get_health(Grid& grid, const Request& /*request*/) {
  if (grid.readers.is_corrupt()) throw store::Corruption();
  return {.content_type = "text/plain", .body = "ok\n"};
}

Response get_authority(Grid& grid, const Request& /*request*/) {
  if (grid.authority.pem.empty()) throw not_found("this master uses its admin's own certificate");
  return {.content_type = "application/x-pem-file", .body = grid.authority.pem};
}

Response get_description(Grid& /*grid*/, const Request& /*request*/) {
  return {.content_type = "application/yaml", .body = std::string(embedded::api_description())};
}

Response get_grid(Grid& grid, const Request& request) {
  const store::Caller& caller = request.caller;
  return json_response(GridStatus{TRAYGRID_VERSION, grid.urls, caller.name, caller.role,
                                  caller.uses_left.has_value(), grid.readers.ask(store::load_keyring).key,
                                  caller.sign_on});
}

Response get_apps(Grid& grid, const Request& /*request*/) {
  return json_response(Page<AppDescription>{grid.readers.ask(store::load_apps)});
}

}  // namespace traygrid::http
