#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <vector>

#include "common/os/host.hpp"
#include "worker/hardware/machine.hpp"

namespace traygrid::hardware {
namespace {

namespace fs = std::filesystem;

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const auto colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

int allowed_cpus() {
  std::array<cpu_set_t, 8> allowed{};  // Room for 8,192 processors.
  if (::sched_getaffinity(0, sizeof allowed, allowed.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof allowed, allowed.data());
}

// The control groups that hold this process, and all above them. Lines read "ID:CONTROLLERS:PATH"; version 2
// has no controllers there, and version 1 a folder for each.
std::vector<fs::path> control_groups() {
  std::vector<fs::path> groups;
  std::ifstream file("/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    groups.push_back(fs::path("/sys/fs/cgroup") / controllers);
    for (const fs::path& step : fs::path(path).relative_path()) groups.push_back(groups.back() / step);
  }
  return groups;
}

// Where there is no limit, the files are absent or hold "max" or -1.
void apply_limits(const fs::path& group, Machine& machine) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0)
    machine.cpus = std::min(machine.cpus, static_cast<int>(std::ceil(quota / period)));
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (std::uint64_t limit = 0; std::ifstream(group / name) >> limit)
      machine.memory_bytes = std::min(machine.memory_bytes, limit);
  }
}

// Of the two clocks, one stands still in sleep.
long seconds_asleep() {
  timespec awake{};
  timespec all{};
  ::clock_gettime(CLOCK_MONOTONIC, &awake);
  ::clock_gettime(CLOCK_BOOTTIME, &all);
  return std::lround(static_cast<double>(all.tv_sec - awake.tv_sec) +
                     1e-9 * static_cast<double>(all.tv_nsec - awake.tv_nsec));
}

}  // namespace

// The boot's identifier is the same in all of a host's containers, and the other fact outlasts a reboot. It
// includes the host's name because machines that were made from one image often have one machine-id.
std::vector<std::string> identifying_facts() {
  std::string installation;
  std::string boot;
  std::ifstream("/etc/machine-id") >> installation;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::vector facts{installation + ' ' + host_name()};
  if (!boot.empty()) facts.push_back(boot);
  return facts;
}

std::string driver_stamp() {
  const std::string vendors = environment_variable("OCL_ICD_VENDORS").value_or("/etc/OpenCL/vendors");
  std::string stamp = std::to_string(seconds_asleep());
  for (const char* path :
       {"/dev/nvidiactl", "/dev/nvidia0", "/dev/kfd", "/dev/dri", "/etc/ld.so.cache", vendors.c_str()}) {
    std::error_code absent;
    stamp += ' ' + std::to_string(fs::last_write_time(path, absent).time_since_epoch().count());
  }
  return stamp;
}

Machine inspect_machine() {
  Machine machine{processor_name(), allowed_cpus(),
                  static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE))};
  for (const fs::path& group : control_groups()) apply_limits(group, machine);
  return machine;
}

}  // namespace traygrid::hardware
