#include "cli/login.hpp"

#include "cli/terminal/output.hpp"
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

}  // namespace

std::optional<Access> find_access() {
  if (const auto invite = environment_variable(invite_variable)) return read_invite(*invite);
  if (!fs::exists(login_file())) return std::nullopt;
  try {
    const auto saved = from_json<SavedLogin>(read_file(login_file()));
    if (saved.format > SavedLogin().format) throw bad_input("a newer Traygrid wrote it");
    return saved.access;
  } catch (const Error& error) {
    throw bad_input("{}: {}; log in again", login_file().string(), error.what());
  }
}

Access require_access() {
  if (auto access = find_access()) return *access;
  throw Error(Error::Kind::unauthenticated,
              "you are not logged in to a grid: use 'traygrid login INVITE', or set TRAYGRID_INVITE");
}

void log_in(const std::string& invite, const std::stop_token& stop) {
  SavedLogin login{.access = read_invite(invite)};
  const auto grid = Session(login.access, {}, stop).get<GridStatus>("/grid");
  if (grid.must_log_in) {
    const std::string reply = Session(login.access, {}, stop).call({.method = "POST", .target = "/logins"});
    login.access.token = from_json<Login>(reply).token;
  }
  login.access.learn(std::string(login.access.urls.front()), grid.urls);
  fs::create_directories(config_folder());
  save_private_file(login_file(), to_json(login, json::Layout::indented) + '\n');
  say("Logged in to {} as {} (role: {})", login.access.urls.front(), grid.name, name_of(grid.role));
  if (environment_variable(invite_variable))
    say("While {} is set, it is used instead of this login", invite_variable);
}

void log_out() { say_line(fs::remove(login_file()) ? "Logged out" : "You were not logged in"); }

}  // namespace traygrid::cli
