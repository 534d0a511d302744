#include <CLI/CLI.hpp>

#include "common/command_line.hpp"
#include "common/program.hpp"
#include "worker/idle/control.hpp"
#include "worker/tray/tray.hpp"

namespace traygrid::tray {
namespace {

int run(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == probe_flag) run_probe();
  std::string data;
  std::string socket;
  CLI::App app("Shows and steers this machine's Traygrid worker, and tells it when somebody is here.",
               program);
  app.add_option("--data", data, "The worker's data folder [this account's worker, else the system's]")
      ->type_name("DIR");
  app.add_option("--socket", socket, "The worker's --socket")->type_name("PATH");
  if (const auto status = parse_server_options(app, argc, argv)) return *status;
  run_tray(idle::sockets_to_try(socket, data), stop_token_of_process(false));
  return exit_status::done;
}

}  // namespace
}  // namespace traygrid::tray

int main(int argc, char** argv) {
  return traygrid::run_program(traygrid::tray::program, [&] { return traygrid::tray::run(argc, argv); });
}
