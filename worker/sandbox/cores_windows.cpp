// A claim on a core is the name of a mutex. Every account sees those, and Windows frees one when its holder
// dies. Cores are numbered through all processor groups.

#include <fmt/format.h>

#include "worker/sandbox/cores.hpp"
#include "worker/sandbox/job_windows.hpp"

namespace traygrid::sandbox {
namespace {

// The worker's own affinity tells of one group only.
KAFFINITY allowed_processors() {
  DWORD_PTR ours = 0;
  DWORD_PTR all = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &ours, &all);
  return ::GetActiveProcessorGroupCount() > 1 || ours == 0 ? ~KAFFINITY{0} : ours;
}

}  // namespace

std::vector<int> usable_cpus() {
  DWORD size = 0;
  ::GetLogicalProcessorInformationEx(RelationProcessorCore, nullptr, &size);
  std::vector<std::byte> records(size);
  const auto record_at = [&](std::size_t offset) {
    return reinterpret_cast<SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX*>(records.data() + offset);
  };
  if (::GetLogicalProcessorInformationEx(RelationProcessorCore, record_at(0), &size) == 0) return {};
  const KAFFINITY allowed = allowed_processors();
  std::vector<int> cpus;
  std::vector<int> siblings;
  for (std::size_t offset = 0; offset < size; offset += record_at(offset)->Size) {
    const GROUP_AFFINITY& threads = record_at(offset)->Processor.GroupMask[0];
    bool is_first = true;
    for (int bit = 0; bit < cores_in_group; ++bit) {
      if (((threads.Mask & allowed) >> bit & 1) != 0)
        (std::exchange(is_first, false) ? cpus : siblings).push_back(threads.Group * cores_in_group + bit);
    }
  }
  cpus.insert(cpus.end(), siblings.begin(), siblings.end());
  return cpus;
}

std::shared_ptr<void> mark_core(int cpu, int rank) {
  Handle name = claim_name(fmt::format("traygrid-core-{}-{}", cpu, rank));
  return name ? std::make_shared<Handle>(std::move(name)) : nullptr;
}

}  // namespace traygrid::sandbox
