#include <csignal>

#include "common/os/child.hpp"
#include "worker/hardware/proc_linux.hpp"
#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/enclosure.hpp"

namespace traygrid::sandbox {
namespace {

std::uint64_t resident(int process) {
  auto kibibytes = proc::numbers_in(proc::folder_of(process) / "status");
  return (kibibytes["RssAnon"] + kibibytes["RssShmem"] + kibibytes["VmSwap"]) << 10;
}

}  // namespace

struct Enclosure::State {
  int runner = 0;
};

Enclosure::Enclosure(int runner) : state_(std::make_unique<State>(State{runner})) {}

// The agent adopts orphans, so a runner that was killed leaves its pack to it.
Enclosure::~Enclosure() { kill_strays(); }

std::vector<int> Enclosure::processes() const { return proc::process_tree(state_->runner); }

void Enclosure::lower() const { lower_processes(processes()); }

// A cap would take a control group, and so a privilege.
void Enclosure::cap_memory(std::uint64_t /*bytes*/) {}
bool Enclosure::has_met_cap() const { return false; }

bool is_stopped(int process) { return proc::stat_after_name(process).starts_with(" T"); }

void resume(int process) { ::kill(process, SIGCONT); }

std::uint64_t memory_at_most(const std::vector<int>& processes) {
  std::uint64_t bytes = 0;
  for (const int process : processes) bytes += resident(process);
  return bytes;
}

std::uint64_t memory_used(const std::vector<int>& processes) {
  std::uint64_t bytes = 0;
  for (const int process : processes) {
    auto kibibytes = proc::numbers_in(proc::folder_of(process) / "smaps_rollup");
    bytes += kibibytes.contains("Pss_Anon")
                 ? (kibibytes["Pss_Anon"] + kibibytes["Pss_Shmem"] + kibibytes["SwapPss"]) << 10
                 : resident(process);
  }
  return bytes;
}

}  // namespace traygrid::sandbox
