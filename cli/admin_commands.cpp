// The commands that only admins may use.

#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/text.hpp"
#include "common/program.hpp"
#include "common/protocol/admin.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

// The item of a list whose number is `word`, or else all that have it as their name.
template <typename Item>
std::vector<Item> find_named(Session& session, const std::string& list, const std::string& word) {
  std::vector<Item> numbered;
  std::vector<Item> named;
  session.for_each_page<Item>('/' + list, [&](const std::vector<Item>& items) {
    for (const Item& item : items) {
      if (std::to_string(item.id.value) == word) numbered.push_back(item);
      if (item.name == word || item.name == trim(word)) named.push_back(item);
    }
  });
  if (numbered.empty() && named.empty())
    throw not_found("none of the {0} has the number or name '{1}'; 'traygrid {0}' lists them", list, word);
  return numbered.empty() ? named : numbered;
}

WorkerId find_worker(Session& session, const std::string& word) {
  const auto workers = find_named<WorkerStatus>(session, "workers", word);
  if (workers.size() > 1)
    throw bad_input("{} workers are named '{}'; give the number from 'traygrid workers'", workers.size(),
                    word);
  return workers.front().id;
}

}  // namespace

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

int command::worker(const Invocation& typed) {
  Session session = connect(typed);
  const std::string& action = typed.worker_action;
  const std::string target = fmt::format("/workers/{}/{}", find_worker(session, typed.name), action);
  const std::string body = action == "reserve" ? to_json(Reservation{typed.job}) : "";
  const auto worker =
      from_json<WorkerStatus>(session.call({.method = "POST", .target = target, .body = body}));
  const std::string reservation =
      worker.reserved_for ? fmt::format(", and reserved for job {}", *worker.reserved_for) : "";
  say("Worker {} ({}) is {}", worker.id, worker.name,
      action == "revoke" ? "revoked, and so are any clones of it" : name_of(worker.state) + reservation);
  if (typed.json) print(to_json(worker, json::Layout::indented) + '\n');
  return exit_status::done;
}

}  // namespace traygrid::cli
