#include "worker/idle/sensor/load_linux.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "common/text/quantities.hpp"
#include "worker/hardware/proc_linux.hpp"
#include "worker/idle/program_key.hpp"
#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

namespace fs = std::filesystem;
using proc::entries_of;

std::string word_in(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

// Its own, and those of the children that it has waited for: fields 14 to 17 of proc_pid_stat(5).
double ticks_of(pid_t pid) {
  constexpr int fields_between_name_and_times = 11;
  std::istringstream fields(proc::stat_after_name(pid));
  std::string skipped;
  for (int i = 0; i < fields_between_name_and_times; ++i) fields >> skipped;
  double user = 0, system = 0, childrens_user = 0, childrens_system = 0;
  fields >> user >> system >> childrens_user >> childrens_system;
  return user + system + childrens_user + childrens_system;
}

double free_memory() {
  auto memory = proc::numbers_in("/proc/meminfo");
  if (!memory.contains("MemAvailable") || memory["MemTotal"] == 0) return 1;
  return static_cast<double>(memory["MemAvailable"]) / static_cast<double>(memory["MemTotal"]);
}

}  // namespace

std::vector<int> own_processes() { return proc::process_tree(::getppid()); }

// The kernel keeps 15 letters of a name, so the first word of the command line counts too. That also finds
// Windows' programs under Wine.
std::set<std::string> running_programs() {
  const std::vector<int> own = own_processes();
  std::set<std::string> keys;
  for (const fs::path& process : entries_of("/proc")) {
    const auto pid = parse_integer(process.filename().string());
    if (!pid || std::ranges::count(own, *pid) > 0) continue;
    for (const auto& [file, end] : {std::pair("comm", '\n'), std::pair("cmdline", '\0')}) {
      std::string name;
      std::ifstream stream(process / file);
      if (std::getline(stream, name, end)) keys.insert(program_key(name));
    }
  }
  return keys;
}

LoadSample sample_load() {
  std::string label;
  double user = 0, nice = 0, system = 0, idle = 0, waiting = 0;
  std::ifstream("/proc/stat") >> label >> user >> nice >> system >> idle >> waiting;
  LoadSample sample{user + nice + system + idle + waiting, user + nice + system, free_memory()};
  for (const pid_t pid : own_processes()) sample.others_ticks -= ticks_of(pid);
  return sample;
}

// A mouse has a battery too, whose scope is "Device". And a laptop's may run down a little on mains.
bool is_on_battery(const fs::path& supplies) {
  bool discharging = false;
  for (const fs::path& supply : entries_of(supplies)) {
    if (word_in(supply / "scope") == "Device") continue;
    const std::string type = word_in(supply / "type");
    if (type == "Battery" || type == "UPS") {
      discharging |= word_in(supply / "status") == "Discharging";
    } else if (word_in(supply / "online") == "1") {
      return false;
    }
  }
  return discharging;
}

// The processor's own driver is believed before the board's zones. Some of AMD's report a figure for the fan
// that is raised on purpose, and then the true one beside it, as "Tdie".
std::optional<double> processor_celsius(const fs::path& classes) {
  std::optional<double> hottest;
  const auto read = [&](const fs::path& file) {
    constexpr double most_believable = 130;
    const double celsius = static_cast<double>(parse_integer(word_in(file)).value_or(0)) / 1000;
    if (celsius > 0 && celsius < most_believable) hottest = std::max(hottest.value_or(0), celsius);
  };
  for (const fs::path& chip : entries_of(classes / "hwmon")) {
    const std::string name = word_in(chip / "name");
    if (name != "coretemp" && name != "k10temp" && name != "zenpower") continue;
    read(chip / (word_in(chip / "temp2_label") == "Tdie" ? "temp2_input" : "temp1_input"));
  }
  if (hottest) return hottest;
  for (const fs::path& zone : entries_of(classes / "thermal")) {
    if (const std::string type = word_in(zone / "type"); type == "x86_pkg_temp" || type == "acpitz")
      read(zone / "temp");
  }
  return hottest;
}

}  // namespace traygrid::idle
