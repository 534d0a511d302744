#include "master/http/routes.hpp"
#include "master/store/audit.hpp"

namespace traygrid::http {

Response post_invite(Grid& grid, const Request& request) {
  InviteReply reply{from_json<InviteRequest>(request.body, json::Unknown::refuse)};
  check_label("the invite's name", reply.name);
  if (reply.name == store::master_actor)
    throw bad_input("the name {} stands for the master in the audit trail; choose another", reply.name);
  reply.token = grid.tokens.issue({reply.role, reply.name}, request.caller.name);
  reply.invite = format_invite({grid.urls, grid.certificates.pin, reply.token});
  return json_response(reply, 201);
}

Response get_tokens(Grid& grid, const Request& request) {
  const TokenId after{request.integer("after", 0, INT64_MAX).value_or(0)};
  return json_response(grid.readers.ask(store::list_tokens, after, request.page_limit()));
}

Response delete_token(Grid& grid, const Request& request) {
  const TokenId id{request.integer("id", 0, INT64_MAX).value()};
  return json_response(grid.tokens.revoke(id, request.caller.name));
}

Response get_audit(Grid& grid, const Request& request) {
  const std::int64_t before = request.integer("after", 0, INT64_MAX).value_or(INT64_MAX);
  return json_response(grid.readers.ask(store::list_audit, before, request.page_limit()));
}

}  // namespace traygrid::http
