#include "master/invite_files.hpp"

#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "master/installer.hpp"
#include "master/store/audit.hpp"
#include "master/store/releases.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr const char* admin_file = "admin.invite";
constexpr const char* worker_file = "worker.invite";
constexpr const char* line_file = "worker.install";

// The invite is the file's last URL. One that is missing or damaged has no token.
Access invite_in(const fs::path& file) {
  try {
    const std::string text = read_file(file);
    const auto start = text.rfind("http", text.rfind("/#token="));
    return start == std::string::npos ? Access() : parse_invite(text.substr(start));
  } catch (const Error&) {
    return {};
  }
}

void write_line(const fs::path& file, std::string line) {
  line += '\n';
  if (!fs::exists(file) || read_file(file) != line) save_private_file(file, line);
}

}  // namespace

InviteFiles::InviteFiles(http::Grid& grid, fs::path data) : grid_(grid), data_(std::move(data)) {
  const std::string& pin = grid_.authority.pin;
  const std::string old_pin = invite_in(data_ / admin_file).pin;
  if (!old_pin.empty() && !pin.empty() && old_pin != pin) {
    log::warn(
        "the certificate authority is a new one, so everyone needs a new invite. If the earlier one was "
        "lost, stop the master and copy ca.key from a backup");
  }
  write_line(data_ / admin_file, format_invite({grid_.urls, pin, good_token_of(admin_file, Role::admin)}));
  write_for_workers(good_token_of(worker_file, Role::worker));
}

void InviteFiles::refresh() {
  const std::scoped_lock lock(mutex_);
  try {
    const std::string token = invite_in(data_ / worker_file).token;
    if (grid_.tokens.find(token)) write_for_workers(token);
  } catch (const std::runtime_error& error) {
    log::warn("cannot bring {} and {} up to date: {}", worker_file, line_file, error.what());
  }
}

std::string InviteFiles::good_token_of(const fs::path& file, Role role) {
  std::string token = invite_in(data_ / file).token;
  if (const auto holder = grid_.tokens.find(token); holder && holder->role == role) return token;
  return grid_.tokens.issue({.role = role, .name = name_of(role)}, store::master_actor, Tokens::Holder::same)
      .token;
}

void InviteFiles::write_for_workers(const std::string& token) {
  Access invite{grid_.urls, grid_.authority.pin, token, grid_.readers.ask(store::load_keyring).key};
  write_line(data_ / worker_file, format_invite(invite));
  invite.token = token_for_line();
  write_line(data_ / line_file, installer::line(invite, grid_.authority.pem));
}

// The line ends up in mail and in the history of shells, so it has a token of its own, which expires.
std::string InviteFiles::token_for_line() {
  std::string token = invite_in(data_ / line_file).token;
  const auto present = grid_.tokens.find(token);
  if (present && present->expires_at >= store::seconds_after(line_lifetime / 2)) return token;
  const store::Caller next{
      .role = Role::worker, .name = name_of(Role::worker), .expires_at = store::seconds_after(line_lifetime)};
  return grid_.tokens.issue(next, store::master_actor).token;
}

}  // namespace traygrid
