#include <linux/ioprio.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "worker/hardware/proc_linux.hpp"
#include "worker/sandbox/courtesy.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr int nicest = 19;
constexpr int first_to_be_killed = 1000;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

void set_if_there(const fs::path& file, int value) { std::ofstream(file, std::ios::in) << value; }

bool holds_only_traygrid(const fs::path& group) {
  std::ifstream members(group / "cgroup.procs");
  for (int process = 0; members >> process;) {
    if (process != ::getpid() && !first_line(proc::folder_of(process) / "comm").starts_with("traygrid"))
      return false;
  }
  return members.eof();
}

}  // namespace

void lower_this_thread() {
  const sched_param none{};
  const rlimit no_way_back{};
  ::setpriority(PRIO_PROCESS, 0, nicest);
  ::sched_setscheduler(0, SCHED_IDLE, &none);
  ::setrlimit(RLIMIT_NICE, &no_way_back);
  ::setrlimit(RLIMIT_RTPRIO, &no_way_back);
  ::syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_CLASS_IDLE << IOPRIO_CLASS_SHIFT);
}

// The kernel takes ten such changes a second from all users together. One that it refuses is made next time.
void lower_processes(const std::vector<int>& processes) {
  for (const int process : processes) {
    const std::string group = first_line(proc::folder_of(process) / "autogroup");
    if (!group.empty() && !group.ends_with(" " + std::to_string(nicest)))
      set_if_there(proc::folder_of(process) / "autogroup", nicest);
    if (first_line(proc::folder_of(process) / "oom_score_adj") != std::to_string(first_to_be_killed))
      set_if_there(proc::folder_of(process) / "oom_score_adj", first_to_be_killed);
  }
}

// Lines read "ID:CONTROLLERS:PATH". Version 2 names no controllers, and version 1 has a folder for each.
void lower_control_group() {
  std::ifstream file("/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (path != "/") lower_control_group(fs::path("/sys/fs/cgroup") / controllers / path.substr(1));
  }
}

void lower_control_group(const fs::path& group) {
  if (!holds_only_traygrid(group)) return;
  set_if_there(group / "cpu.weight", 1);
  set_if_there(group / "io.weight", 1);
  set_if_there(group / "cpu.shares", 2);
}

}  // namespace traygrid::sandbox
