// The commands that list, change and remove people.

#include "cli/commands.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/text.hpp"
#include "common/program.hpp"
#include "common/protocol/users.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

std::string route_of(const std::string& name) {
  if (trim(name).empty()) throw bad_input("the user's name is empty; 'traygrid users' lists them");
  return "/users/" + percent_encoded(name);
}

// A comma is refused, for 1,000 could mean either of two weights.
double weight_of(const std::string& typed) {
  const auto weight = typed.find(',') == std::string::npos ? parse_decimal(trim(typed)) : std::nullopt;
  if (!weight) throw bad_input("--weight must be a number such as 2 or 0.5, not '{}'", excerpt(typed));
  return *weight;
}

// The master judges it.
std::optional<Value> cap_of(const std::optional<std::string>& typed) {
  if (!typed) return std::nullopt;
  const auto number = parse_integer(trim(*typed));
  return number ? Value(static_cast<double>(*number)) : Value(std::string(trim(*typed)));
}

std::string held_of(std::int64_t held, std::optional<int> cap) {
  return cap ? fmt::format("{} (max {})", held, *cap) : std::to_string(held);
}

std::string table_of(const std::vector<UserStatus>& users) {
  std::vector<Cells> rows{{"NAME", "ROLE", "GROUP", "WEIGHT", "CORES", "GPUS", "SHARE", "JOBS", "LAST USE"}};
  const bool has_sign_ons =
      std::ranges::any_of(users, [](const UserStatus& user) { return user.sign_on.has_value(); });
  if (has_sign_ons) rows.front().emplace_back("SIGN-ON");
  for (const UserStatus& user : users) {
    rows.push_back({user.name, user.role ? name_of(*user.role) : "-", user.group.empty() ? "-" : user.group,
                    fmt::format("{}", user.weight), held_of(user.cores, user.max_cores),
                    held_of(user.gpus, user.max_gpus),
                    user.unfinished_jobs > 0 ? fmt::format("{:.1f}", user.share_cores) : "-",
                    std::to_string(user.jobs), user.last_used_at ? readable_time(*user.last_used_at) : "-"});
    if (has_sign_ons) rows.back().push_back(user.sign_on.value_or("-"));
  }
  return format_table(rows);
}

}  // namespace

int command::users(const Invocation& typed) {
  const auto listed = connect(typed).get<Page<UserStatus>>("/users").items;
  print(typed.json ? to_json(listed, json::Layout::indented) + '\n' : table_of(listed));
  return exit_status::done;
}

int command::user_set(const Invocation& typed) {
  const UserOptions& options = typed.user;
  UserChange change{.group = options.group,
                    .max_cores = cap_of(options.max_cores),
                    .max_gpus = cap_of(options.max_gpus),
                    .sign_on = options.sign_on};
  if (options.weight) change.weight = weight_of(*options.weight);
  if (options.role) change.role = enum_named<Role>(*options.role);
  if (to_json(change) == to_json(UserChange()))
    throw bad_input("say what is to change, such as --weight 2; see 'traygrid user set --help'");
  const auto user = connect(typed).post<UserStatus>(route_of(typed.name), change);
  print(typed.json ? to_json(user, json::Layout::indented) + '\n' : table_of({user}));
  return exit_status::done;
}

int command::user_remove(const Invocation& typed) {
  const auto removal = connect(typed).post<Removal>(
      route_of(typed.name) + "/remove", RemovalRequest{typed.user.give_to, typed.user.delete_jobs});
  say("Removed {}, and revoked {}", removal.name, counted(removal.revoked_tokens, "token"));
  if (removal.cancelled_jobs > 0) say("Cancelled {}", counted(removal.cancelled_jobs, "unfinished job"));
  if (removal.deleted_jobs > 0) say("Deleted {}", counted(removal.deleted_jobs, "job"));
  if (removal.new_owner)
    say("'{}' now has their {}, with all results", *removal.new_owner, counted(removal.kept_jobs, "job"));
  if (typed.json) print(to_json(removal, json::Layout::indented) + '\n');
  return exit_status::done;
}

}  // namespace traygrid::cli
