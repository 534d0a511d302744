#include "worker/update/launch.hpp"

#include <sstream>

#include "common/os/host.hpp"
#include "worker/launcher/contract.hpp"
#include "worker/launcher/system.hpp"

namespace traygrid::update {

std::optional<Launch> read_launch() {
  const auto program = environment_variable(launcher::variable::launcher);
  if (!program) return std::nullopt;
  Launch launch{*program, environment_variable(launcher::variable::release).value_or("")};
  std::istringstream lines(environment_variable(launcher::variable::failures).value_or(""));
  for (release::Refusal each; lines >> each.version >> std::ws && std::getline(lines, each.reason);)
    launch.failures.push_back({each.version, "rolled back, for " + each.reason});
  return launch;
}

int return_to_launcher(const std::filesystem::path& data, char** argv) {
  const Launch launch = read_launch().value();
  if (!launch.release.empty()) return launcher::look_again;
  launcher::set_variable(launcher::variable::data, data.string());
  launcher::become(launch.launcher, argv);
}

}  // namespace traygrid::update
