#include "master/master.hpp"

#include <unistd.h>

#include <algorithm>

#include "common/log.hpp"
#include "common/os/host.hpp"
#include "common/pause.hpp"
#include "common/text/quantities.hpp"
#include "master/blobs/bucket_opening.hpp"
#include "master/housekeeping/backup.hpp"
#include "master/housekeeping/bucket_keeper.hpp"
#include "master/housekeeping/housekeeper.hpp"
#include "master/http/router.hpp"
#include "master/http/server.hpp"
#include "master/installer.hpp"
#include "master/planner.hpp"
#include "master/store/audit.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// HOST:PORT, where the port may be 0 for any free one and the host may be left out for all addresses.
Url parse_listen(const std::string& text) {
  const auto colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port || !std::in_range<std::uint16_t>(*port)) {
    throw bad_input("--listen {}: write it as HOST:PORT, such as 0.0.0.0:7447", text);
  }
  Url url = Url::parse("https://" + (colon == 0 ? "0.0.0.0" : text.substr(0, colon)));
  url.port = static_cast<int>(*port);
  return url;
}

std::vector<std::string> public_urls(const MasterSettings& settings, const std::string& host,
                                     const http::Server::Port& port) {
  std::vector<std::string> urls = settings.urls;
  for (std::string& url : urls) url = Url::parse(url).text();
  if (urls.empty())
    urls.push_back(Url{.host = port.wildcard ? host_name() : host, .port = port.number}.text());
  return urls;
}

// A quarter of the files that the process may open is left for blobs and the database.
std::size_t connection_limit(const MasterSettings& settings) {
  raise_open_file_limit();
  return std::min(settings.max_connections, static_cast<std::size_t>(::sysconf(_SC_OPEN_MAX)) / 4 * 3);
}

Certificates load_certificates(const MasterSettings& settings, std::vector<std::string> urls) {
  if (!settings.certificate.empty())
    return {.chain_pem = read_file(settings.certificate), .key_pem = read_file(settings.key)};
  for (std::string& url : urls) url = Url::parse(url).host;
  return issue_certificates(settings.data, urls);
}

// Keeps the file's token while it is good, and its URL and pin up to date. Deleting the file gets a new
// token.
void refresh_invite(http::Grid& grid, const fs::path& file, Role role) {
  const std::string old_line = fs::exists(file) ? read_file(file) : "";
  std::string token;
  try {
    token = parse_invite(old_line).token;
  } catch (const Error&) {
    token.clear();
  }
  if (!grid.tokens.find(token)) token = grid.tokens.issue({role, name_of(role)}, store::master_actor);
  const std::string line = format_invite({grid.urls, grid.certificates.pin, token}) + '\n';
  if (line != old_line) save_private_file(file, line);
}

// At the first start, a job for an app that came before the planner has registered the apps would be refused.
void await_apps(store::Readers& readers, const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (readers.ask(store::load_apps).size() == 1 && !stop.stop_requested()) {
    if (std::chrono::steady_clock::now() > deadline)
      return log::warn("no apps are registered yet; only commands can run");
    pause(2ms, stop);
  }
}

// The line holds a token, so it is shown only to a person, and never to a log.
void print_install_line(const fs::path& data, const Certificates& certificates) {
  const fs::path file = data / "worker.install";
  const std::string line =
      installer::line(parse_invite(read_file(data / "worker.invite")), certificates.authority_pem) + '\n';
  if (!fs::exists(file) || read_file(file) != line) save_private_file(file, line);
  fmt::print("\nTo make a worker of a desktop that has no Traygrid, paste {} there{}",
             stdout_is_terminal() ? "this line" : "the line in " + file.string(),
             stdout_is_terminal() ? ":\n\n" + line : ".\n");
}

void print_next_steps(const fs::path& data, const std::vector<std::string>& urls,
                      const Certificates& certificates) {
  fmt::print(
      "Traygrid {0} is serving at {1}\n\n"
      "  Log in:        traygrid login {2}\n"
      "  The web page:  open the line inside {2} in a browser\n"
      "  Add a worker:  traygrid-worker --join {3}\n"
      "  Invite others: traygrid invite --role user --name NAME\n\n"
      "On another machine, give the line inside an invite file in place of its path.\n",
      TRAYGRID_VERSION, urls.front(), (data / "admin.invite").string(), (data / "worker.invite").string());
  if (const Url url = Url::parse(urls.front()); url.host.starts_with("127.") || url.host == "localhost") {
    fmt::print("Only this machine can connect now; --listen 0.0.0.0:7447 opens the grid to the lab.\n");
  }
  print_install_line(data, certificates);
  std::fflush(stdout);
}

// Stops the server when it goes, which must be before what the handlers use.
struct Serving {
  http::Server& server;
  ~Serving() { server.stop(); }
};

}  // namespace

void run_master(const MasterSettings& settings, const std::stop_token& stop) {
  const Url listen = parse_listen(settings.listen);
  if (is_backup(settings.data))
    throw bad_input("{} is a backup; 'traygrid-master restore' makes a data folder of it",
                    settings.data.string());
  const DiskFile lock = lock_data_folder(settings.data, "master");

  const std::size_t max_connections = connection_limit(settings);
  http::Server server(max_connections);
  const auto public_port = server.bind(listen.host, listen.port);
  const auto planner_port = server.bind("127.0.0.1", 0);
  const std::vector<std::string> urls = public_urls(settings, listen.host, public_port);

  const fs::path database = settings.data / "traygrid.db";
  Coordinator coordinator(database, {settings.lease_timeout});
  store::Readers readers(database);
  BlobStore blobs(settings.data / "blobs", open_bucket(settings.bucket, coordinator, stop));
  Tokens tokens(coordinator);
  const Certificates certificates = load_certificates(settings, urls);
  Census census(coordinator);
  http::Grid grid{coordinator,
                  readers,
                  blobs,
                  tokens,
                  census,
                  certificates,
                  urls,
                  settings.shares,
                  settings.quota_bytes,
                  std::make_shared<http::Allowances>(max_connections)};
  refresh_invite(grid, settings.data / "admin.invite", Role::admin);
  refresh_invite(grid, settings.data / "worker.invite", Role::worker);
  const Housekeeper housekeeper(settings.data, {settings.keep, settings.upload_grace}, coordinator, readers,
                                blobs, tokens);
  const std::jthread bucket_keeper = keep_bucket(blobs, settings.upload_grace);

  const Serving serving{server};
  server.start(certificates, [&](http::Request request) { return http::admit(grid, std::move(request)); });
  server.open(planner_port);
  const Url planner_url{.tls = false, .host = "127.0.0.1", .port = planner_port.number};
  const Planner planner({settings.data / "planner", blobs.folder(), settings.shares,
                         format_invite({.urls = {planner_url.text()}, .token = tokens.issue_for_planner()}),
                         settings.sandbox, blobs.bucket() != nullptr});
  await_apps(readers, stop);
  server.open(public_port);
  print_next_steps(settings.data, urls, certificates);

  while (!stop.stop_requested()) pause(1h, stop);
  log::info("stopping");
}

}  // namespace traygrid
