#include "worker/idle/sensor/load_windows.hpp"

#include <algorithm>

#include "common/os/api_windows.hpp"
#include "worker/idle/program_key.hpp"
#include "worker/idle/sensor/sensor.hpp"
// It needs windows.h before it.
#include <winternl.h>

namespace traygrid::idle {
namespace {

using Ticks = std::chrono::duration<double, std::ratio<1, 10'000'000>>;

constexpr int system_idle_process = 0;
constexpr LONG idle_base_priority = 4;
constexpr auto buffer_too_small = static_cast<NTSTATUS>(0xC0000004);

struct Process {
  int parent = 0;
  std::int64_t birth = 0;
  std::int64_t ticks = 0;
  bool idle_priority = false;
  std::wstring name;
};
using Processes = std::map<int, Process>;

int id_from(HANDLE id) { return static_cast<int>(reinterpret_cast<std::uintptr_t>(id)); }

// Unlike opening each process, this needs no rights over other accounts'.
Processes list_processes() {
  std::vector<char> buffer(512 << 10);
  NTSTATUS status = 0;
  while ((status = ::NtQuerySystemInformation(SystemProcessInformation, buffer.data(), buffer.size(),
                                              nullptr)) == buffer_too_small)
    buffer.resize(2 * buffer.size());
  Processes processes;
  for (const char* next = status >= 0 ? buffer.data() : nullptr; next != nullptr;) {
    const auto& entry = *reinterpret_cast<const SYSTEM_PROCESS_INFORMATION*>(next);
    processes[id_from(entry.UniqueProcessId)] = {
        id_from(entry.InheritedFromUniqueProcessId),
        entry.CreateTime.QuadPart,
        entry.UserTime.QuadPart + entry.KernelTime.QuadPart,
        entry.BasePriority == idle_base_priority,
        {entry.ImageName.Buffer, entry.ImageName.Buffer + entry.ImageName.Length / sizeof(wchar_t)}};
    next = entry.NextEntryOffset != 0 ? next + entry.NextEntryOffset : nullptr;
  }
  processes.erase(system_idle_process);
  return processes;
}

// An orphan keeps its parent's id, which a later process may have. One at idle priority is taken for a
// pack's.
bool is_ours(const Processes& processes, int id, int agent) {
  for (std::size_t steps = 0; id != agent && steps < processes.size(); ++steps) {
    const Process& process = processes.at(id);
    const auto parent = processes.find(process.parent);
    if (parent == processes.end() || parent->second.birth > process.birth) return process.idle_priority;
    id = process.parent;
  }
  return id == agent;
}

int agent_among(const Processes& processes) {
  const auto sensor = processes.find(static_cast<int>(::GetCurrentProcessId()));
  return sensor != processes.end() ? sensor->second.parent : system_idle_process;
}

double free_memory() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  if (!::GlobalMemoryStatusEx(&memory)) return 1;
  return static_cast<double>(memory.ullAvailPhys) / static_cast<double>(memory.ullTotalPhys);
}

}  // namespace

std::vector<int> own_processes() {
  const Processes processes = list_processes();
  std::vector<int> own;
  for (const auto& [id, process] : processes) {
    if (is_ours(processes, id, agent_among(processes))) own.push_back(id);
  }
  return own;
}

std::set<std::string> running_programs() {
  const Processes processes = list_processes();
  std::set<std::string> keys;
  for (const auto& [id, process] : processes) {
    if (!is_ours(processes, id, agent_among(processes))) keys.insert(program_key(narrow(process.name)));
  }
  return keys;
}

LoadSample LoadSampler::sample() {
  const Processes processes = list_processes();
  auto before = std::exchange(ticks_, {});
  for (const auto& [id, process] : processes) {
    if (is_ours(processes, id, agent_among(processes))) continue;
    const std::pair key(id, process.birth);
    others_ticks_ += static_cast<double>(process.ticks - before[key]);
    ticks_[key] = process.ticks;
  }
  LoadSample sample{.others_ticks = others_ticks_, .free_memory = free_memory()};
  sample.all_ticks =
      Ticks(sample.time.time_since_epoch()).count() * ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  return sample;
}

}  // namespace traygrid::idle
