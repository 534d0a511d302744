// traygrid-service starts and stops an installed worker on Windows. It has no console, and opens none.
//
//   (no command)    at each log-in: starts the tray and, unless the system's service does, the worker
//   join OPTION...  joins the grid, or gives up
//   serve           is the system's service
//   start           sets up and starts the system's service
//   stop            stops the worker, which hands its packs back
//   remove          also ends the trays, and deletes the system's service
//   purge           also leaves the grid, and deletes the data folder

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/program.hpp"
#include "worker/idle/control.hpp"
#include "worker/idle/platform.hpp"
#include "worker/service/system.hpp"

namespace traygrid::service {
namespace {

void log_in(const Places& places) {
  start_tray();
  if (!places.for_everybody) keep_own_worker(places);
}

void stop(const Places& places) { places.for_everybody ? stop_service() : stop_own_worker(places); }

void remove(const Places& places) {
  stop(places);
  end_programs_in({places.installation / "bin", places.installation / "old", places.data});
  if (places.for_everybody) delete_service();
}

void purge(const Places& places) {
  try {
    idle::ask_worker({places.for_everybody ? idle::system_socket() : places.data / idle::socket_name},
                     {idle::Verb::leave});
  } catch (const Error& error) {
    log::info("the master goes on listing this worker until an admin revokes it: {}", error.what());
  }
  remove(places);
  empty_folder(places.data);
  std::filesystem::remove(places.data);
}

int run(const std::vector<std::string>& words) {
  const std::string command = words.empty() ? "" : words.front();
  if (command == "join") return join({words.begin() + 1, words.end()});
  const std::map<std::string, void (*)(const Places&)> commands{
      {"", log_in},   {"serve", serve},   {"start", start_service},
      {"stop", stop}, {"remove", remove}, {"purge", purge}};
  const Places places;
  if (!commands.contains(command) || (command == "start" && !places.for_everybody))
    throw bad_input("this program is started by Windows and by the installer; see 'traygrid-worker --help'");
  std::filesystem::current_path(places.installation.root_path());  // A working folder cannot be deleted.
  commands.at(command)(places);
  return exit_status::done;
}

}  // namespace
}  // namespace traygrid::service

int main(int argc, char** argv) {
  return traygrid::run_program("traygrid-service", [&] {
    return traygrid::service::run({argv + 1, argv + argc});
  });
}
