// The commands that only admins may use.

#include "cli/commands.hpp"
#include "cli/find_named.hpp"
#include "cli/terminal/output.hpp"
#include "common/program.hpp"
#include "common/protocol/admin.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {

int command::invite(const Invocation& typed) {
  InviteRequest request{.role = enum_named<Role>(typed.role).value(),
                        .name = typed.name,
                        .uses = typed.uses,
                        .returning = typed.returning};
  if (typed.install && request.role != Role::worker) throw bad_input("--install needs --role worker");
  if (typed.install) request.expires = line_lifetime;
  if (typed.expires) request.expires = parse_duration(*typed.expires);
  const auto reply = connect(typed).post<InviteReply>("/invites", request);
  const std::string& line = typed.install ? reply.install.value() : reply.invite;
  print((typed.json ? to_json(reply, json::Layout::indented) : line) + '\n');
  if (reply.former_holder) {
    say("This {0} starts afresh. The jobs of the last {0} now belong to '{1}'", reply.name,
        *reply.former_holder);
  }
  if (request.role == Role::worker) {
    const std::string key = parse_invite(reply.invite).key;
    key.empty() ? say_line(
                      "warning: the grid has no release key, so workers that join with this invite take no "
                      "updates or plug-ins; 'traygrid release keygen' makes one")
                : say("Workers that join with it trust the release key {}", key);
  }
  return exit_status::done;
}

int command::tokens(const Invocation& typed) {
  Session session = connect(typed);
  list_tokens(session, format_of(typed));
  return exit_status::done;
}

int command::revoke(const Invocation& typed) {
  Session session = connect(typed);
  const auto tokens = find_named<TokenStatus>(session, "tokens", typed.name);
  for (const TokenStatus& token : tokens) {
    session.call({.method = "DELETE", .target = fmt::format("/tokens/{}", token.id)});
    say("Revoked token {}, of the {} {}", token.id, name_of(token.role), token.name);
  }
  if (typed.json) print(to_json(tokens, json::Layout::indented) + '\n');
  return exit_status::done;
}

int command::audit(const Invocation& typed) {
  Session session = connect(typed);
  list_audit(session, format_of(typed));
  return exit_status::done;
}

}  // namespace traygrid::cli
