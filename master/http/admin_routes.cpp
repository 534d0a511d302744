#include "master/http/routes.hpp"
#include "master/installer.hpp"
#include "master/store/audit.hpp"
#include "master/store/names.hpp"
#include "master/store/releases.hpp"

namespace traygrid::http {

namespace {

store::Caller caller_for(const InviteRequest& asked) {
  constexpr std::chrono::days longest_life{36'500};
  store::Caller caller{.role = asked.role, .name = store::accept_name(asked.name), .uses_left = asked.uses};
  if (store::look_alike(caller.name, store::master_actor))
    throw bad_input("the name {} stands for the master in the audit trail; choose another", caller.name);
  if (asked.expires && (asked.expires->count() <= 0 || *asked.expires > longest_life))
    throw bad_input("an invite must last for some time, and at most 100 years").in_field("expires");
  if (asked.uses && *asked.uses < 1) throw bad_input("an invite needs at least one use").in_field("uses");
  if (asked.uses && asked.role == Role::metrics)
    throw bad_input("a use is a join or a login, and a scraper makes neither: limit its time instead")
        .in_field("uses");
  if (asked.expires) caller.expires_at = store::seconds_after(*asked.expires);
  return caller;
}

}  // namespace

Response post_invite(Grid& grid, const Request& request) {
  InviteReply reply{from_json<InviteRequest>(request.body, json::Unknown::refuse)};
  const store::Caller caller = caller_for(reply);
  Access invite{grid.urls, grid.authority.pin};
  if (caller.role == Role::worker) invite.key = grid.readers.ask(store::load_keyring).key;
  const Tokens::Issued issued = grid.tokens.issue(
      caller, request.caller.name, reply.returning ? Tokens::Holder::same : Tokens::Holder::new_if_free);
  reply.name = caller.name;
  reply.token = invite.token = issued.token;
  reply.invite = format_invite(invite);
  reply.former_holder = issued.former_holder;
  if (caller.expires_at) reply.expires_at = store::format_timestamp(*caller.expires_at);
  if (caller.expires_at && caller.role == Role::worker)
    reply.install = installer::line(invite, grid.authority.pem);
  return json_response(reply, 201);
}

Response post_login(Grid& grid, const Request& request) {
  if (!request.caller.uses_left) throw bad_input("this invite's uses are not counted, so use it as it is");
  return json_response(Login{grid.tokens.log_in(request.token_hash)}, 201);
}

Response get_tokens(Grid& grid, const Request& request) {
  const TokenId after{request.integer("after", 0, INT64_MAX).value_or(0)};
  grid.tokens.uses().save();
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
