// A claim on a core is a name among the abstract sockets. Every account sees those, only one process can hold
// each, and the kernel frees it when its holder dies.

#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>

#include "common/text/quantities.hpp"
#include "worker/hardware/proc_linux.hpp"
#include "worker/sandbox/account.hpp"
#include "worker/sandbox/cores.hpp"
#include "worker/sandbox/enclosure.hpp"
#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

using CpuSet = std::array<cpu_set_t, 8>;  // Room for 8,192 processors.

bool is_first_thread_of_its_core(int cpu) {
  int first = cpu;
  std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >> first;
  return first == cpu;
}

// Workers in different containers cannot see each other's claims, so each begins at a place of its own.
std::vector<int> order_of_choice(const CpuSet& allowed) {
  static const unsigned start = std::random_device()();
  std::vector<int> cpus;
  for (int cpu = 0; std::ssize(cpus) < CPU_COUNT_S(sizeof allowed, allowed.data()); ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof allowed, allowed.data())) cpus.push_back(cpu);
  }
  if (!cpus.empty()) std::ranges::rotate(cpus, cpus.begin() + static_cast<int>(start % cpus.size()));
  std::ranges::stable_partition(cpus, is_first_thread_of_its_core);
  return cpus;
}

// Root in a container may not do this to another account's thread, but it may take on that account. The bare
// system call changes only the calling thread.
bool set_affinity(pid_t thread, const CpuSet& cpus) {
  const auto set = [&] { return ::sched_setaffinity(thread, sizeof cpus, cpus.data()) == 0; };
  if (set()) return true;
  if (errno != EPERM || !packs_change_account() || ::syscall(SYS_setresuid, -1, nobody, -1) != 0)
    return false;
  const bool is_set = set();
  must(::syscall(SYS_setresuid, -1, 0, -1), "become root again");
  return is_set;
}

// True if any had to be moved.
bool move_threads(int process, const CpuSet& wanted) {
  bool has_moved = false;
  for (const fs::path& entry : proc::entries_of(proc::folder_of(process) / "task")) {
    const auto thread = static_cast<pid_t>(parse_integer(entry.filename().string()).value_or(-1));
    CpuSet present{};
    if (::sched_getaffinity(thread, sizeof present, present.data()) == 0 &&
        !CPU_EQUAL_S(sizeof present, present.data(), wanted.data()))
      has_moved |= set_affinity(thread, wanted);
  }
  return has_moved;
}

}  // namespace

// An administrator may change them while the worker runs.
std::vector<int> usable_cpus() {
  thread_local CpuSet known{};
  thread_local std::vector<int> cpus;
  CpuSet allowed{};
  ::sched_getaffinity(::getpid(), sizeof allowed, allowed.data());
  if (!CPU_EQUAL_S(sizeof allowed, allowed.data(), known.data())) cpus = order_of_choice(known = allowed);
  return cpus;
}

// Where no socket can be had, the core is taken without a mark.
std::shared_ptr<void> mark_core(int cpu, int rank) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "traygrid-core-{}-{}", cpu, rank);
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno == EADDRINUSE)
    return nullptr;
  return std::make_shared<Descriptor>(std::move(socket));
}

// A running pack may start threads meanwhile, which a further pass finds.
void Enclosure::hold_to(const std::vector<int>& cores) const {
  constexpr int most_passes = 4;
  CpuSet wanted{};
  for (const int cpu : cores) CPU_SET_S(cpu, sizeof wanted, wanted.data());
  bool has_moved = true;
  for (int pass = 0; pass < most_passes && std::exchange(has_moved, false); ++pass) {
    for (const int process : processes()) has_moved |= move_threads(process, wanted);
  }
}

}  // namespace traygrid::sandbox
