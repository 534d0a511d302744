// Gets the Python package and the command onto a scientist's machine, as wheels that pip fetches from here.

#include "common/release/installation.hpp"
#include "common/text/url_parts.hpp"
#include "master/http/routes.hpp"

namespace traygrid::http {
namespace {

namespace fs = std::filesystem;

struct Client {
  std::string name;
  std::string system;
  std::string line;
};
BOOST_DESCRIBE_STRUCT(Client, (), (name, system, line))

// A wheel's name ends with its platform, such as "manylinux_2_28_x86_64".
std::string system_of(const std::string& wheel) {
  if (wheel.find("linux") != std::string::npos) return "linux";
  return wheel.find("-win") != std::string::npos ? "windows" : "any";
}

// The wheels of this master's version, by system. One in the data folder goes before the installation's.
std::map<std::string, fs::path> wheels(Grid& grid) {
  const std::string start = fmt::format("traygrid-{}-py3-none-", release::own_version());
  std::map<std::string, fs::path> found;
  for (const fs::path& folder :
       {grid.blobs.folder().parent_path(), release::own_installation() / "share/traygrid-master"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with(start) && name.ends_with(".whl")) found.try_emplace(system_of(name), entry.path());
    }
  }
  return found;
}

}  // namespace

// pip does not know the master's authority, so it is the hash in the line that vouches for the wheel.
Response get_clients(Grid& grid, const Request& /*request*/) {
  const std::string& url = grid.urls.front();
  Page<Client> page;
  for (const auto& [system, path] : wheels(grid)) {
    const std::string name = path.filename().string();
    page.items.push_back({name, system,
                          fmt::format(R"(pip install --trusted-host "{}" "{}/client/{}#sha256={}")",
                                      Url::parse(url).authority(), url, percent_encoded(name),
                                      release::describe_file(path.parent_path(), name).sha256)});
  }
  return json_response(page);
}

Response get_client_file(Grid& grid, const Request& request) {
  for (const auto& [system, path] : wheels(grid)) {
    if (path.filename() == request.parameters.at("file")) return send_program(path);
  }
  throw not_found("this master has no such client: copy the line from its page again");
}

}  // namespace traygrid::http
