// The commands that list, change and remove people.

#include "cli/commands.hpp"
#include "common/base/text.hpp"
#include "common/protocol/users.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

struct UserOptions {
  std::string name;
  UserChange change;  // The next four have yet to be read into it.
  std::optional<std::string> weight;
  std::optional<std::string> max_cores;
  std::optional<std::string> max_gpus;
  std::optional<std::string> role;
  RemovalRequest removal;
};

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

void list_users(const Invocation& typed) {
  const auto listed = connect(typed).get<Page<UserStatus>>("/users").items;
  print(typed.json ? json_document(listed) : table_of(listed));
}

void change_user(const Invocation& typed, const UserOptions& options) {
  UserChange change = options.change;
  change.max_cores = cap_of(options.max_cores);
  change.max_gpus = cap_of(options.max_gpus);
  if (options.weight) change.weight = weight_of(*options.weight);
  if (options.role) change.role = enum_named<Role>(*options.role);
  if (to_json(change) == to_json(UserChange()))
    throw bad_input("say what is to change, such as --weight 2; see 'traygrid user set --help'");
  const auto user = connect(typed).post<UserStatus>(route_of(options.name), change);
  print(typed.json ? json_document(user) : table_of({user}));
}

void remove_user(const Invocation& typed, const UserOptions& options) {
  const auto removal = connect(typed).post<Removal>(route_of(options.name) + "/remove", options.removal);
  say("Removed {}, and revoked {}", removal.name, counted(removal.revoked_tokens, "token"));
  if (removal.cancelled_jobs > 0) say("Cancelled {}", counted(removal.cancelled_jobs, "unfinished job"));
  if (removal.deleted_jobs > 0) say("Deleted {}", counted(removal.deleted_jobs, "job"));
  if (removal.new_owner)
    say("'{}' now has their {}, with all results", *removal.new_owner, counted(removal.kept_jobs, "job"));
  if (typed.json) print_json(removal);
}

}  // namespace

void add_user_commands(const Subcommand& traygrid) {
  traygrid
      .add("users", "List the people, with their shares and caps; a user sees only their own",
           {"traygrid users"})
      .runs(list_users);
  const Subcommand user =
      traygrid.add_group("user", "Change or remove a person (admins only)", {"traygrid user set --help"});

  const Subcommand set =
      user.add("set", "Change what is named, and nothing else",
               {"traygrid user set ada --group cryo --weight 2 --max-cores 64 --max-gpus none"});
  UserOptions& changed = set.runs(change_user);
  set.option("--group", &changed.change.group, "NAME|none", "Its members together count as one user");
  set.option("--weight", &changed.weight, "W", "Their share beside others', from 0.01 to 1000; at first 1");
  set.option("--max-cores", &changed.max_cores, "N|none", "The most cores that their packs hold at once");
  set.option("--max-gpus", &changed.max_gpus, "N|none", "The most GPUs that their packs hold at once");
  set.option("--role", &changed.role, "admin|user", "The role of all their invites and their sign-on",
             {.choices = {"admin", "user"}});
  set.option("--sign-on", &changed.change.sign_on, "NAME|none", "What the lab's single sign-on calls them");
  set.option("name", &changed.name, "NAME", "As in 'traygrid users'", {.required = true});

  const Subcommand remove =
      user.add("remove", "End a person's access, and cancel their unfinished jobs; results are kept",
               {"traygrid user remove ada --give-to grace"});
  UserOptions& removed = remove.runs(remove_user);
  remove.option("--give-to", &removed.removal.give_to, "NAME", "This user gets their jobs, which go on",
                {.not_empty = true});
  remove.flag("--delete-jobs", &removed.removal.delete_jobs, "Delete their jobs and results, for good",
              {.excludes = "--give-to"});
  remove.option("name", &removed.name, "NAME", "As in 'traygrid users'", {.required = true});
}

}  // namespace traygrid::cli
