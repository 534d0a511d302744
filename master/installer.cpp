#include "master/installer.hpp"

#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/release/installation.hpp"
#include "common/release/messages.hpp"
#include "master/foreign_libraries.hpp"

namespace traygrid::embedded {
std::string_view join_script();
}

namespace traygrid::installer {
namespace {

namespace fs = std::filesystem;

std::string fetch_command(const release::Entry& file, const std::string& route) {
  return fmt::format("  fetch {} {} {} {}\n", shell_quoted(file.name), file.sha256,
                     file.executable ? 755 : 644, route);
}

// The worker that is installed beside the master, by the names that its files will have. A build from source
// loads libraries of this machine's, which a desktop may lack.
std::map<std::string, fs::path> own_worker() {
  const fs::path installation = release::own_installation();
  std::map<std::string, fs::path> files;
  for (const std::string& name : release::worker_files(installation)) files[name] = installation / name;
  for (const fs::path& library : foreign_libraries())
    files.try_emplace("lib/traygrid/" + library.filename().string(), library);
  return files;
}

}  // namespace

std::string line(const Access& invite, const std::string& authority_pem) {
  const std::string& url = invite.urls.front();
  const std::string check =
      authority_pem.empty()
          ? ""
          : fmt::format("curl -gfsSk --no-alpn {} -o ca.pem && echo '{}  ca.pem' | sha256sum -c --quiet && ",
                        shell_quoted(url + "/ca.pem"), sha256(authority_pem));
  const std::string key =
      invite.key.empty() ? "" : "-G --data-urlencode " + shell_quoted("key=" + invite.key) + ' ';
  return fmt::format(
      "(cd \"$(mktemp -d)\" && trap 'rm -f ca.pem join.sh; rmdir \"$PWD\"' EXIT && {}echo 'Authorization: "
      "Bearer {}' | curl -gfsS -H @- {}{}{} -o join.sh && "
      "echo {} | sh join.sh)",
      check, invite.token, authority_pem.empty() ? "" : "--no-alpn --cacert ca.pem ", key,
      shell_quoted(url + "/api/v1/installer"), shell_quoted(format_invite(invite)));
}

std::string script(const std::string& platform, const std::optional<release::Manifest>& newest) {
  std::string commands;
  if (newest) {
    for (const release::Entry& file : newest->files)
      commands += fetch_command(file, release::file_route(file.sha256));
  } else if (platform == release::own_platform()) {
    for (const auto& [name, path] : own_worker()) {
      release::Entry file = release::describe_file(path.parent_path(), path.filename());
      file.name = name;
      commands += fetch_command(file, "/installer/files/" + sha256(name));
    }
  } else {
    throw not_found("no release for {} has been published under the invite's key", platform);
  }
  return fmt::format("#!/bin/sh\nplatform={}\nfetch_all() {{\n{}}}\n{}", shell_quoted(platform), commands,
                     embedded::join_script());
}

fs::path own_file(const std::string& name_sha256) {
  for (const auto& [name, path] : own_worker()) {
    if (sha256(name) == name_sha256) return path;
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
