// What the launcher and the agent agree on. An installed launcher is never updated, so none of this may
// change.
//
//   DATA/releases/order             the releases to try, one version a line, best first
//   DATA/releases/VERSION/          a release, laid out like an installation
//   DATA/releases/VERSION.proven    exists once the master has welcomed that release's agent
//
// The launcher only reads these. The agent writes them, while it holds the data folder's lock.
#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace traygrid::launcher {

inline constexpr const char* agent_program = "traygrid-agent";

// The exit status with which a release's agent asks the launcher to read the order again.
inline constexpr int look_again = 75;

namespace variable {
inline constexpr const char* launcher = "TRAYGRID_LAUNCH_PROGRAM";   // The launcher's path.
inline constexpr const char* release = "TRAYGRID_LAUNCH_RELEASE";    // Empty for the installed agent.
inline constexpr const char* failures = "TRAYGRID_LAUNCH_FAILURES";  // Lines of "VERSION REASON".
inline constexpr const char* data = "TRAYGRID_LAUNCH_DATA";          // From the agent: its data folder.
}  // namespace variable

struct Shelf {
  explicit Shelf(const std::filesystem::path& data) : folder(data / "releases") {}

  std::filesystem::path order_file() const { return folder / "order"; }
  std::filesystem::path proof(const std::string& version) const { return folder / (version + ".proven"); }
  std::filesystem::path programs(const std::string& version) const { return folder / version / "bin"; }

  std::vector<std::string> order() const {
    std::ifstream file(order_file());
    return {std::istream_iterator<std::string>(file), {}};
  }

  std::filesystem::path folder;
};

}  // namespace traygrid::launcher
