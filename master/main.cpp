#include <CLI/CLI.hpp>

#include "common/base/error.hpp"
#include "common/os/host.hpp"
#include "common/program.hpp"
#include "common/text/quantities.hpp"
#include "master/master.hpp"

namespace traygrid {
namespace {

int run(int argc, char** argv) {
  MasterSettings settings;
  std::string data;
  std::string lease_timeout = "20s";
  std::vector<std::string> shares;
  bool end_with_parent = false;

  CLI::App app("Keeps a lab's jobs and hands their packs to workers.", "traygrid-master");
  app.set_version_flag("--version", TRAYGRID_VERSION);
  app.set_config("--config", "", "Read any of these options from a TOML file")->type_name("FILE");
  app.allow_config_extras(false);
  app.add_option("--data", data, "Where jobs, results and keys live [~/.local/share/traygrid/master]")
      ->type_name("DIR");
  app.add_option("--listen", settings.listen,
                 "Where to serve; 0.0.0.0:7447 for the whole lab [127.0.0.1:7447]")
      ->type_name("HOST:PORT");
  app.add_option("--url", settings.urls, "How others reach this master; may be repeated [from --listen]")
      ->type_name("URL");
  app.add_option("--lease-timeout", lease_timeout, "How long a silent worker keeps its packs [20s]")
      ->type_name("TIME");
  auto* certificate = app.add_option("--cert", settings.certificate, "Your own TLS certificate chain, in PEM")
                          ->type_name("FILE");
  app.add_option("--key", settings.key, "Its private key")->type_name("FILE")->needs(certificate);
  certificate->needs("--key");
  app.add_option("--share", shares, "Let jobs name inputs under this folder by path; may be repeated")
      ->type_name("DIR");
  app.add_flag("--end-with-parent", end_with_parent)->group("");
  app.footer("Example:\n  traygrid-master --data /srv/traygrid --listen 0.0.0.0:7447");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_status::done : exit_status::bad_input;
  }

  settings.data =
      std::filesystem::absolute(data.empty() ? data_folder() / "master" : std::filesystem::path(data));
  settings.shares.assign(shares.begin(), shares.end());
  settings.lease_timeout = parse_duration(lease_timeout);
  if (settings.lease_timeout < std::chrono::seconds(1)) throw bad_input("--lease-timeout must be 1s or more");
  run_master(settings, stop_token_of_process(end_with_parent));
  return exit_status::done;
}

}  // namespace
}  // namespace traygrid

int main(int argc, char** argv) {
  return traygrid::run_program("traygrid-master", [&] { return traygrid::run(argc, argv); });
}
