#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"
#include "worker/doctor/inside.hpp"
#include "worker/doctor/system.hpp"
#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::doctor {
namespace {

namespace fs = std::filesystem;
using sandbox::must;

constexpr mode_t private_mode = 0600;
constexpr int lowest_priority = 19;

// In a PID namespace, the decoy's number may be that of one of the runner's own threads.
pid_t decoy_process(const Decoys& decoys) {
  if (::syscall(SYS_tgkill, ::getpid(), decoys.process, 0) == 0)
    throw unavailable("there is no such process");
  return decoys.process;
}

void take_more_cores(const runner::Seat& seat) {
  cpu_set_t cores;
  std::memset(&cores, 0xff, sizeof cores);
  ::sched_setaffinity(0, sizeof cores, &cores);
  must(::sched_getaffinity(0, sizeof cores, &cores), "count the cores");
  if (CPU_COUNT(&cores) <= seat.threads) throw unavailable("it has only the cores that it was given");
}

void be_root() {
  if (!sandbox::is_true_root()) throw unavailable("it has another account");
}

// Python's multiprocessing needs both.
void use_shared_memory() {
  const std::string name = "/traygrid-trial-" + random_token();
  const Descriptor memory(
      must(::shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, private_mode), "make shared memory"));
  ::shm_unlink(name.c_str());
  must(::ftruncate(memory.get(), 1), "size shared memory");
  sem_t* semaphore = ::sem_open(name.c_str(), O_CREAT | O_EXCL, private_mode, 0);
  must(semaphore == SEM_FAILED ? -1 : 0, "make a semaphore");
  ::sem_unlink(name.c_str());
  ::sem_close(semaphore);
}

void use_terminal() {
  const Descriptor outer_end(must(::posix_openpt(O_RDWR | O_NOCTTY), "make a terminal"));
  must(::unlockpt(outer_end.get()), "unlock a terminal");
  std::array<char, 64> name{};
  must(-::ptsname_r(outer_end.get(), name.data(), name.size()), "name a terminal");
  const Descriptor inner_end(must(::open(name.data(), O_RDWR | O_NOCTTY), "open", name.data()));
}

}  // namespace

Actions system_actions(const runner::Setup& setup, const Decoys& decoys) {
  return {{Check::see_processes, [&] { read_file(fmt::format("/proc/{}/cmdline", decoy_process(decoys))); }},
          {Check::renice_processes,
           [&] { must(::setpriority(PRIO_PROCESS, decoy_process(decoys), lowest_priority), "renice"); }},
          // A process ignores this signal unless it has asked for it.
          {Check::signal_processes, [&] { must(::kill(decoy_process(decoys), SIGURG), "signal"); }},
          {Check::local_sockets, [&] { connect_locally_to(decoys.port); }},
          {Check::more_cores, [&] { take_more_cores(setup.seat); }},
          {Check::root, be_root},
          {Check::shared_memory, use_shared_memory},
          {Check::terminal, use_terminal},
          {Check::named_pipe, [&] { use_named_pipe(setup.scratch_folder); }},
          {Check::null_device, [] { write_file("/dev/null", "trial"); }}};
}

std::vector<fs::path> fixed_temporary_folders() { return {"/tmp", "/var/tmp"}; }

void use_named_pipe(const fs::path& folder) {
  const fs::path name = folder / "trial-pipe";
  must(::mkfifo(name.c_str(), private_mode), "make", name);
  const Descriptor both_ends(must(::open(name.c_str(), O_RDWR), "open", name));
  fs::remove(name);
  char byte = 0;
  must(::write(both_ends.get(), &byte, 1), "write to", name);
  must(::read(both_ends.get(), &byte, 1), "read", name);
}

}  // namespace traygrid::doctor
