#include "master/master.hpp"

#include <fmt/format.h>

#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/flush.hpp"
#include "common/os/host.hpp"
#include "common/pause.hpp"
#include "common/release/installation.hpp"
#include "master/backup/backup_folder.hpp"
#include "master/blobs/bucket_opening.hpp"
#include "master/data_folder.hpp"
#include "master/fleet/fleet.hpp"
#include "master/front.hpp"
#include "master/housekeeping/bucket_keeper.hpp"
#include "master/housekeeping/housekeeper.hpp"
#include "master/housekeeping/scrub.hpp"
#include "master/http/router.hpp"
#include "master/invite_files.hpp"
#include "master/notify/notifier.hpp"
#include "master/planner.hpp"
#include "master/standby/blob_marks.hpp"
#include "master/standby/shared_grid.hpp"
#include "master/standby/standby.hpp"
#include "master/store/inspection.hpp"
#include "master/store/releases.hpp"

namespace traygrid::embedded {
std::string_view empty_database();
}  // namespace traygrid::embedded

namespace traygrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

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
void print_install_line(const fs::path& data) {
  const fs::path file = data / "worker.install";
  fmt::print("\nTo make a worker of a desktop that has no Traygrid, paste {} there{}",
             stdout_is_terminal() ? "this line" : "the line in " + file.string(),
             stdout_is_terminal() ? ":\n\n" + read_file(file) : ".\n");
}

void print_next_steps(const fs::path& data, const std::vector<std::string>& urls, bool has_release_key) {
  fmt::print(
      "Traygrid {0} is serving at {1}\n\n"
      "  Log in:        traygrid login {2}\n"
      "  The web page:  traygrid open\n"
      "  Add a worker:  traygrid-worker --join {3}\n"
      "  Invite others: traygrid invite --role user --name NAME\n\n"
      "On another machine, give the line inside an invite file in place of its path.\n",
      TRAYGRID_VERSION, fmt::join(urls, " or "), (data / "admin.invite").string(),
      (data / "worker.invite").string());
  if (const Url url = Url::parse(urls.front()); url.host.starts_with("127.") || url.host == "localhost") {
    fmt::print("Only this machine can connect now; --listen 0.0.0.0:7447 opens the grid to the lab.\n");
  }
  if (has_release_key) {
    print_install_line(data);
  } else {
    fmt::print(
        "\nBefore workers join, give the grid a release key, or they take no updates and plug-ins. On your "
        "own machine:\n\n"
        "  traygrid release keygen release.key && traygrid release publish release.key.pub\n\n"
        "The line in {} then makes a worker of a desktop that has no Traygrid.\n",
        (data / "worker.install").string());
  }
  if (!std::filesystem::exists(release::own_installation() / "share/traygrid/portable")) {
    fmt::print(
        "This master was built from source, so that line needs a system at least as new as this one. For "
        "older ones, publish\n"
        "the tarball of scripts/package as a release.\n");
  }
  std::fflush(stdout);
}

// Stops the server when it goes, which must be before what the handlers use.
struct Serving {
  http::Server& server;
  ~Serving() { server.stop(); }
};

// Leaves what a standby needs to tell whether it could take this master's place.
std::jthread inform_standbys(Coordinator& coordinator, const Front& front, const BlobStore& blobs) {
  coordinator.write(store::announce, Access{front.urls, front.authority().pin});
  return blobs.bucket() == nullptr ? keep_marking(blobs.folder(), coordinator) : std::jthread();
}

void serve(const MasterSettings& settings, const store::Address& database, const std::stop_token& stop) {
  Front front(settings);
  http::Server& server = front.server;
  const auto planner_port = server.bind("127.0.0.1", 0);

  Coordinator coordinator(database,
                          {.lease_timeout = settings.lease_timeout, .checks = settings.checks == "on"});
  store::Readers readers(database, [&](const auto& record) {
    coordinator.call(&CoordinatorCore::repair, store::Damage{.records = {record}});
  });
  BlobStore blobs(settings.blob_folder, open_bucket(settings.bucket, coordinator, stop));
  const GridStorage storage{coordinator, readers, blobs};
  blobs.on_loss([&](const std::string& blob) { report_lost_blobs(storage, {blob}); });
  coordinator.call(&CoordinatorCore::limit_plans, [blobs, quota = settings.quota_bytes] {
    return Storage{.quota_bytes = quota, .free_bytes = blobs.free_bytes()};
  });
  Tokens tokens(coordinator);
  Census census(coordinator);
  fleet::Fleet fleet(coordinator, readers, {settings.lease_timeout});
  http::Grid grid{coordinator,
                  readers,
                  blobs,
                  tokens,
                  census,
                  fleet,
                  front.authority(),
                  front.urls,
                  settings.shares,
                  settings.quota_bytes,
                  std::make_shared<http::Allowances>(front.max_connections)};
  grid.proxy = settings.proxy;
  grid.notify_policy = settings.notices.policy;
  // The folder shows signs of a grid only once the database has it, so a first start may be cut short
  // anywhere.
  coordinator.write(store::record_start);
  InviteFiles invite_files(grid, settings.data);
  grid.on_publication = [&] { invite_files.refresh(); };
  const std::jthread stamper = keep_stamping(settings, readers);
  const std::jthread housekeeper =
      keep_house(settings.data, {settings.keep, settings.upload_grace}, coordinator, readers, blobs, tokens);
  const std::jthread scrubber = keep_scrubbing(storage);
  const std::jthread bucket_keeper = keep_bucket(blobs, settings.upload_grace);
  const std::jthread notifier =
      notify::keep_notifying(settings.notices, front.urls.front(), coordinator, readers);
  const std::jthread marker =
      database.is_postgres() ? inform_standbys(coordinator, front, blobs) : std::jthread();

  const Serving serving{server};
  server.start([&](http::Request request) { return http::admit(grid, std::move(request)); });
  if (settings.is_throwaway) server.open(front.port);  // Its one client waits for the apps if it needs them.
  std::jthread planner;
  if (!settings.needs_no_apps) {
    server.open(planner_port);
    const Url url{.tls = false, .host = "127.0.0.1", .port = planner_port.number};
    const std::string invite = format_invite({.urls = {url.text()}, .token = tokens.issue_for_planner()});
    planner = keep_planner_running(settings, invite, blobs.bucket() != nullptr);
    await_apps(readers, stop);
  }
  if (!settings.is_throwaway) server.open(front.port);
  print_next_steps(settings.data, front.urls, !readers.ask(store::load_keyring).key.empty());

  for (pause(1min, stop); !stop.stop_requested(); pause(1min, stop)) {
    invite_files.refresh();
    tokens.uses().save();
  }
  tokens.uses().save();
}

void serve_from_sqlite(const MasterSettings& settings, const store::Address& address,
                       const std::stop_token& stop) {
  if (const auto kind = network_file_system_of(settings.data); !kind.empty() && files_must_last) {
    throw bad_input(
        "{} lies on {}, where SQLite cannot keep a database safe. Give --data a folder on this machine's own "
        "disk, and move what is in this one there; backups may go to a file server",
        settings.data.string(), kind);
  }
  require_folders_database(settings, address);
  if (settings.is_throwaway && !fs::exists(address.file))
    write_file(address.file, embedded::empty_database());
  try {
    serve(settings, address, stop);
  } catch (const Error& error) {
    if (!error.retry_can_help() || !fs::exists(address.file)) throw;
    store::Database database(address, store::Mode::reader);
    const auto damage = store::find_broken_structure(database);
    if (damage) throw lost_database(settings, fmt::format("is damaged ({})", *damage));
    throw;
  }
}

void take_turns(const MasterSettings& settings, const std::stop_token& stop) {
  constexpr auto time_for_another = 5s;  // A master that cannot get going leaves the grid to a standby.
  join_shared_grid(settings, stop);
  for (std::string former_term; !stop.stop_requested();) {
    try {
      Term term(settings.database, stop);
      if (!stand_by(settings, term, former_term, stop)) return;
      former_term = term.address().term;
      require_folders_database(settings, term.address());  // It may have been swapped while it was away.
      log::info("this master is now the active one");
      serve(settings, term.address(), term.address().stop);
    } catch (const Error& error) {
      if (former_term.empty() || !error.retry_can_help()) throw;
      if (!stop.stop_requested()) log::warn("cannot serve: {}", error.what());
      pause(time_for_another, stop);
    }
  }
}

}  // namespace

void run_master(const MasterSettings& settings, const std::stop_token& stop) {
  if (is_backup(settings.data))
    throw bad_input("{} is a backup; 'traygrid-master restore' makes a data folder of it",
                    settings.data.string());
  const DiskFile lock = lock_data_folder(settings.data, "master");
  const store::Address database = database_of(settings, stop);
  database.is_postgres() ? take_turns(settings, stop) : serve_from_sqlite(settings, database, stop);
  log::info("stopping");
}

}  // namespace traygrid
