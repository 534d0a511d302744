#include "master/installer.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/release/installation.hpp"
#include "common/release/messages.hpp"

namespace traygrid::embedded {
std::string_view join_script();
}

namespace traygrid::installer {
namespace {

std::string shell_word(const std::string& text) { return '\'' + replace_all(text, "'", "'\\''") + '\''; }

std::string fetch_command(const release::Entry& file, const std::string& route) {
  return fmt::format("  fetch {} {} {} {}\n", shell_word(file.name), file.sha256, file.executable ? 755 : 644,
                     route);
}

}  // namespace

std::string line(const Access& invite, const std::string& authority_pem) {
  const std::string& url = invite.urls.front();
  const std::string check =
      authority_pem.empty()
          ? ""
          : fmt::format("curl -gfsSk --no-alpn {} -o ca.pem && echo '{}  ca.pem' | sha256sum -c --quiet && ",
                        shell_word(url + "/ca.pem"), sha256(authority_pem));
  const std::string key =
      invite.key.empty() ? "" : "-G --data-urlencode " + shell_word("key=" + invite.key) + ' ';
  return fmt::format(
      "(cd \"$(mktemp -d)\" && trap 'rm -f ca.pem join.sh; rmdir \"$PWD\"' EXIT && {}echo 'Authorization: "
      "Bearer {}' | curl -gfsS -H @- {}{}{} -o join.sh && "
      "echo {} | sh join.sh)",
      check, invite.token, authority_pem.empty() ? "" : "--no-alpn --cacert ca.pem ", key,
      shell_word(url + "/api/v1/installer"), shell_word(format_invite(invite)));
}

std::string script(const std::string& platform, const std::optional<release::Manifest>& newest) {
  std::string commands;
  if (newest) {
    for (const release::Entry& file : newest->files)
      commands += fetch_command(file, release::file_route(file.sha256));
  } else if (platform == release::own_platform()) {
    for (const std::string& name : release::worker_files(release::own_installation())) {
      commands += fetch_command(release::describe_file(release::own_installation(), name),
                                "/installer/files/" + sha256(name));
    }
  } else {
    throw not_found("no release for {} has been published under the invite's key", platform);
  }
  return fmt::format("#!/bin/sh\nplatform={}\nfetch_all() {{\n{}}}\n{}", shell_word(platform), commands,
                     embedded::join_script());
}

std::string own_file(const std::string& name_sha256) {
  for (const std::string& name : release::worker_files(release::own_installation())) {
    if (sha256(name) == name_sha256) return read_file(release::own_installation() / name);
  }
  throw not_found("the master's own installation has no such file; fetch the installer again");
}

std::filesystem::path windows_setup(const std::filesystem::path& data) {
  constexpr const char* name = "traygrid-setup.exe";
  for (const auto& folder : {data, release::own_installation() / "share/traygrid-master"}) {
    if (std::filesystem::is_regular_file(folder / name)) return folder / name;
  }
  throw not_found(
      "this master has no installer for Windows: make one with 'scripts/package --windows', and copy {} into "
      "the master's data folder",
      name);
}

}  // namespace traygrid::installer
