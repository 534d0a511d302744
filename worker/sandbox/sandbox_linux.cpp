#include <fcntl.h>
#include <linux/capability.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "worker/sandbox/account.hpp"
#include "worker/sandbox/layers_linux.hpp"
#include "worker/sandbox/process_limit.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::sandbox {
namespace {

// What this process has entered.
Method method_entered = Method::off;
std::optional<std::filesystem::path> moved_scratch;
std::map<std::filesystem::path, std::set<std::string>> temporaries;

// Call it inside, before any pack has run.
void note_interior(const Policy& policy, const View& view) {
  method_entered = policy.method;
  if (policy.method == Method::landlock) temporaries[policy.temporary_folder()];
  for (const Place& place : view.places) {
    if (place.access == Access::scratch) moved_scratch = place.path;
    if (place.access != Access::temporary) continue;
    std::set<std::string>& kept = temporaries[place.path];
    for (const auto& entry : std::filesystem::directory_iterator(place.path))
      kept.insert(entry.path().filename());
  }
  // If /dev is shared, the queues there are the machine's.
  const bool shares_queues = std::ranges::any_of(view.places, [](const Place& place) {
    return place.access != Access::none && place.path != "/" && is_under(message_queue_folder, place.path);
  });
  if (moved_scratch && !shares_queues && std::filesystem::exists(message_queue_folder))
    temporaries[message_queue_folder];
}

pid_t fork_patiently() {
  using namespace std::chrono_literals;
  for (const auto deadline = std::chrono::steady_clock::now() + wait_for_processes;;
       std::this_thread::sleep_for(50ms)) {
    const pid_t child = ::fork();
    if (child >= 0 || errno != EAGAIN || std::chrono::steady_clock::now() > deadline)
      return must(child, "start a process");
  }
}

// Ends as the runner did, so that the agent can say how.
[[noreturn]] void end_like(pid_t runner) {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(runner, &status, 0));
  if (WIFSIGNALED(status)) {
    ::prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  std::_Exit(WEXITSTATUS(status));
}

// Returns in the child. A blob that the keeper opens on a read-only mount stays read-only in any hands.
void leave_keeper_behind(const Policy& policy) {
  if (policy.method == Method::namespaces) mount_read_only(policy.blob_folder);
  const Descriptor blobs(must(::open(policy.blob_folder.c_str(), O_PATH), "open", policy.blob_folder));
  std::ifstream list(policy.blob_list());
  std::array<int, 2> ends{};
  must(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  const Descriptor keepers_end(ends[0]);
  Descriptor runners_end(ends[1]);
  const pid_t runner = fork_patiently();
  if (runner == 0) return get_blobs_from(std::move(runners_end));
  runners_end.close();
  serve_blobs(keepers_end, blobs, list);
  end_like(runner);
}

void drop_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  must(::syscall(SYS_capset, &header, none.data()), "drop capabilities");
}

// The desktop's bus and display listen on local sockets, some of which belong to the network, not to a
// folder. CUDA makes a local socket too, but can do without connecting it.
LocalSockets restrict_sockets(const Policy& policy) {
  if (policy.method == Method::landlock)
    return policy.network ? LocalSockets::refused : LocalSockets::unconnected;
  return !policy.network || restrict_abstract_sockets() ? LocalSockets::allowed : LocalSockets::refused;
}

// For the drivers, which keep compiled kernels there.
void move_home(const std::filesystem::path& folder) {
  for (const char* name : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"}) ::unsetenv(name);
  for (const char* name : {"HOME", "TMPDIR"}) ::setenv(name, folder.c_str(), 1);
}

}  // namespace

std::vector<Method> methods() { return {Method::namespaces, Method::landlock}; }

std::string caveat() {
  if (!is_true_root() || packs_change_account()) return {};
  return "root cannot change to another account here, so packs keep its number, without its privileges";
}

void enter(const Policy& policy, std::string_view /*first_line*/) {
  if (policy.method == Method::off) return;
  const bool namespaces = policy.method == Method::namespaces;
  std::filesystem::create_directories(policy.temporary_folder());
  const View view = view_for(policy);
  const bool changes_account = packs_change_account() && !policy.keeps_account;
  const std::vector<gid_t> groups = changes_account ? prepare_for_nobody(policy, view) : std::vector<gid_t>();
  if (namespaces) make_namespaces(policy, changes_account);
  leave_keeper_behind(policy);

  // From here on, no program gets a capability back, not even one of root's.
  must(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "give up privileges");
  namespaces ? change_root(policy, view) : restrict_files(policy, view);
  if (namespaces) limit_processes_of_namespace();
  if (changes_account) become_nobody(groups);
  drop_capabilities();
  // A PID namespace ends with its first process. Without one, the runner has to end its descendants itself.
  // A change of account would undo these two settings.
  must(::prctl(PR_SET_PDEATHSIG, namespaces ? SIGKILL : SIGTERM), "follow the keeper");
  must(::prctl(PR_SET_DUMPABLE, policy.runs_programs ? 0 : 1), "protect the runner's memory");
  restrict_calls(policy, restrict_sockets(policy));
  move_home(namespaces ? "/var/tmp" : policy.temporary_folder());
  note_interior(policy, view);
}

std::optional<std::filesystem::path> moved_scratch_folder() { return moved_scratch; }

std::map<std::filesystem::path, std::set<std::string>> temporary_folders() { return temporaries; }

// After these commands, the three fields that are added up count the objects of each kind.
bool holds_ipc_objects() {
  if (method_entered != Method::namespaces) return false;
  shm_info memory{};
  seminfo semaphores{};
  msginfo queues{};
  ::shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&memory));
  ::semctl(0, 0, SEM_INFO, &semaphores);
  ::msgctl(0, MSG_INFO, reinterpret_cast<msqid_ds*>(&queues));
  return memory.used_ids + semaphores.semusz + queues.msgpool > 0;
}

}  // namespace traygrid::sandbox
