#include "cli/login.hpp"

#include "cli/commands.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* invite_variable = "TRAYGRID_INVITE";

struct SavedLogin {
  int format = 1;
  Access access;

  BOOST_DESCRIBE_CLASS(SavedLogin, (), (format, access), (), ())
};

fs::path login_file() { return config_folder() / "login.json"; }

void log_in(const Invocation& typed, const std::string& invite) {
  SavedLogin login{.access = read_invite(invite)};
  const auto grid = Session(login.access, {}, typed.stop).get<GridStatus>("/grid");
  if (grid.must_log_in)
    login.access.token = Session(login.access, {}, typed.stop).post<Login>("/logins").token;
  login.access.learn(std::string(login.access.urls.front()), grid.urls);
  fs::create_directories(config_folder());
  save_private_file(login_file(), json_document(login));
  say("Logged in to {} as {} (role: {})", login.access.urls.front(), grid.name, name_of(grid.role));
  if (environment_variable(invite_variable))
    say("While {} is set, it is used instead of this login", invite_variable);
}

void log_out(const Invocation& /*typed*/) {
  say_line(fs::remove(login_file()) ? "Logged out" : "You were not logged in");
}

}  // namespace

std::optional<Access> find_access() {
  if (const auto invite = environment_variable(invite_variable)) return read_invite(*invite);
  if (!fs::exists(login_file())) return std::nullopt;
  const auto read = [] {
    const auto saved = from_json<SavedLogin>(read_file(login_file()));
    if (saved.format > SavedLogin().format) throw bad_input("a newer Traygrid wrote it");
    return saved.access;
  };
  return blaming(login_file().string(), read, "log in again");
}

Access require_access() {
  if (auto access = find_access()) return *access;
  throw Error(Error::Kind::unauthenticated,
              "you are not logged in to a grid: use 'traygrid login INVITE', or set TRAYGRID_INVITE");
}

void add_login_commands(const Subcommand& traygrid) {
  const Subcommand login = traygrid.add(
      "login", "Use a lab's grid from now on",
      {"traygrid login 'https://grid.lab:7447/#token=...&pin=...'", "traygrid login admin.invite"});
  login.option("invite", &login.runs(log_in), "INVITE", "An invite, in quotes, or a file that holds one",
               {.required = true});
  traygrid.add("logout", "Forget the saved login", {"traygrid logout"}).runs(log_out);
}

}  // namespace traygrid::cli
