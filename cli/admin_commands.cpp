// The commands that only admins may use.

#include "cli/commands.hpp"
#include "cli/find_named.hpp"
#include "cli/listings.hpp"
#include "common/protocol/admin.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {

namespace {

struct InviteOptions {
  InviteRequest request;
  std::string role = "user";
  std::optional<std::string> expires;
  bool install = false;
};

void make_invite(const Invocation& typed, const InviteOptions& options) {
  InviteRequest request = options.request;
  request.role = enum_named<Role>(options.role).value();
  if (options.install && request.role != Role::worker) throw bad_input("--install needs --role worker");
  if (options.install) request.expires = line_lifetime;
  if (options.expires) request.expires = parse_duration(*options.expires);
  const auto reply = connect(typed).post<InviteReply>("/invites", request);
  const std::string& line = options.install ? reply.install.value() : reply.invite;
  print(typed.json ? json_document(reply) : line + '\n');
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
}

Cells token_row(const TokenStatus& token) {
  return {std::to_string(token.id.value),
          name_of(token.role),
          readable_time(token.created_at),
          token.expires_at ? readable_time(*token.expires_at) : "-",
          token.uses_left ? std::to_string(*token.uses_left) : "-",
          token.last_used_at ? readable_time(*token.last_used_at) : "-",
          token.sign_on ? token.name + " (sign-on)" : token.name};
}

void list_tokens(const Invocation& typed) {
  print_listing<TokenStatus>(
      connect(typed),
      {"/tokens", {"TOKEN", "ROLE", "MADE", "EXPIRES", "USES", "LAST USE", "NAME"}, token_row, "No tokens"},
      typed.json);
}

void revoke_tokens(const Invocation& typed, const std::string& word) {
  Session session = connect(typed);
  const auto tokens = find_named<TokenStatus>(session, "tokens", word);
  for (const TokenStatus& token : tokens) {
    session.call({.method = "DELETE", .target = fmt::format("/tokens/{}", token.id)});
    say("Revoked token {}, of the {} {}", token.id, name_of(token.role), token.name);
  }
  if (typed.json) print_json(tokens);
}

Cells audit_row(const AuditEntry& entry) {
  return {readable_time(entry.at), entry.actor, entry.action, entry.subject, entry.detail};
}

void list_audit(const Invocation& typed) {
  print_listing<AuditEntry>(
      connect(typed), {"/audit", {"TIME", "WHO", "ACTION", "SUBJECT", "DETAIL"}, audit_row, "No changes yet"},
      typed.json);
}

}  // namespace

void add_admin_commands(const Subcommand& traygrid) {
  const Subcommand invite = traygrid.add("invite", "Make an invite (admins only)",
                                         {"traygrid invite --role user --name ada",
                                          "traygrid invite --role worker --name lab-2 --install --uses 12"});
  auto& [request, role, expires, install] = invite.runs(make_invite);
  invite.option("--role", &role, "ROLE", "admin, user, worker or metrics [user]",
                {.choices = {"admin", "user", "worker", "metrics"}});
  invite.option("--name", &request.name, "NAME", "Whose it is; invites with one name see the same jobs",
                {.required = true});
  invite.option("--expires", &expires, "TIME", "How long it works, such as 90d [for ever]");
  invite.option("--uses", &request.uses, "N", "How many joins or logins it is good for [any number]");
  invite.flag("--returning", &request.returning, "For whoever last had this name: they get their jobs back");
  invite.flag("--install", &install, "Print the line that installs a worker, which lasts a day by default");

  traygrid.add("tokens", "List the invites' tokens (admins only)", {"traygrid tokens"}).runs(list_tokens);
  const Subcommand revoke = traygrid.add("revoke", "Make an invite useless at once (admins only)",
                                         {"traygrid revoke 12", "traygrid revoke ada"});
  revoke.option("token", &revoke.runs(revoke_tokens), "TOKEN",
                "A token's number, or a name for all of its tokens", {.required = true});
  traygrid.add("audit", "List who changed what, newest first (admins only)", {"traygrid audit | head"})
      .runs(list_audit);
}

}  // namespace traygrid::cli
