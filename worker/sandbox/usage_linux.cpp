#include "worker/sandbox/usage_linux.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <optional>

#include "common/os/child.hpp"
#include "common/os/spawn_linux.hpp"
#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/enclosure.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(int process) { return fs::path("/proc") / std::to_string(process); }

void add_children(int parent, std::vector<int>& tree) {
  std::error_code gone;
  for (fs::directory_iterator thread(folder_of(parent) / "task", gone), end; thread != end;
       thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) tree.push_back(child);
  }
}

// Of the lines like "RssAnon:  120 kB". Nothing if the file lacks the first of them.
std::optional<std::uint64_t> sum_of(const fs::path& file, std::initializer_list<std::string_view> names) {
  std::uint64_t bytes = 0;
  bool found = false;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view name = std::string_view(line).substr(0, line.find(':'));
    if (std::ranges::count(names, name) > 0) bytes += std::stoull(line.substr(name.size() + 1)) << 10;
    found |= name == *names.begin();
  }
  return found ? std::optional(bytes) : std::nullopt;
}

std::uint64_t resident(int process) {
  return sum_of(folder_of(process) / "status", {"RssAnon", "RssShmem", "VmSwap"}).value_or(0);
}

}  // namespace

// Not every kernel lists children, and going through all processes takes far longer.
std::vector<int> process_tree(int root) {
  static const bool lists_children = fs::exists("/proc/thread-self/children");
  const auto all = lists_children ? std::multimap<pid_t, pid_t>() : processes_by_parent();
  std::vector<int> tree{root};
  for (std::size_t i = 0; i < tree.size(); ++i) {
    if (lists_children) add_children(tree[i], tree);
    for (auto [child, end] = all.equal_range(tree[i]); child != end; ++child) tree.push_back(child->second);
  }
  return tree;
}

struct Enclosure::State {
  int runner = 0;
};

Enclosure::Enclosure(int runner) : state_(std::make_unique<State>(State{runner})) {}

// The agent adopts orphans, so a runner that was killed leaves its pack to it.
Enclosure::~Enclosure() { kill_strays(); }

std::vector<int> Enclosure::processes() const { return process_tree(state_->runner); }

void Enclosure::lower() const { lower_processes(processes()); }

// A cap would take a control group, and so a privilege.
void Enclosure::cap_memory(std::uint64_t /*bytes*/) {}
bool Enclosure::has_met_cap() const { return false; }

// The line reads "PID (NAME) STATE ...".
bool is_stopped(int process) {
  std::string line;
  std::getline(std::ifstream(folder_of(process) / "stat"), line);
  return line.substr(line.rfind(')') + 1).starts_with(" T");
}

void resume(int process) { ::kill(process, SIGCONT); }

std::uint64_t memory_at_most(const std::vector<int>& processes) {
  std::uint64_t bytes = 0;
  for (const int process : processes) bytes += resident(process);
  return bytes;
}

std::uint64_t memory_used(const std::vector<int>& processes) {
  std::uint64_t bytes = 0;
  for (const int process : processes) {
    const auto share = sum_of(folder_of(process) / "smaps_rollup", {"Pss_Anon", "Pss_Shmem", "SwapPss"});
    bytes += share ? *share : resident(process);
  }
  return bytes;
}

}  // namespace traygrid::sandbox
