#include <array>
#include <atomic>
#include <bit>

#include "common/base/text.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/host.hpp"
#include "worker/hardware/machine.hpp"

namespace traygrid::hardware {
namespace {

namespace fs = std::filesystem;

std::string registry_text(const wchar_t* key, const wchar_t* value) {
  std::array<wchar_t, 256> text{};
  DWORD size = sizeof text;
  const LSTATUS status =
      ::RegGetValueW(HKEY_LOCAL_MACHINE, key, value, RRF_RT_REG_SZ, nullptr, text.data(), &size);
  return status == ERROR_SUCCESS ? std::string(trim(narrow(text.data()))) : "unknown";
}

std::string processor_name() {
  return registry_text(LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)", L"ProcessorNameString");
}

// A mask tells of one group of up to 64 processors. Unless it has been narrowed, all groups count.
int allowed_cpus() {
  DWORD_PTR ours = 0;
  DWORD_PTR whole_group = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &ours, &whole_group);
  if (ours != 0 && ours != whole_group) return std::popcount(ours);
  return std::max(1, static_cast<int>(::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

// Within the limit of a job that holds us, as on a cluster node.
std::uint64_t allowed_memory() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  ::GlobalMemoryStatusEx(&memory);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  ::QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  const bool limited = (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0;
  return limited ? std::min(memory.ullTotalPhys, job.JobMemoryLimit) : memory.ullTotalPhys;
}

// Of the two clocks, one stands still in sleep. They tick apart, so a small change is none.
std::int64_t milliseconds_asleep() {
  constexpr std::int64_t least_sleep_ms = 2000;
  constexpr ULONGLONG ticks_per_ms = 10'000;
  static std::atomic<std::int64_t> known = 0;
  ULONGLONG awake = 0;
  ::QueryUnbiasedInterruptTime(&awake);
  const auto asleep = static_cast<std::int64_t>(::GetTickCount64() - awake / ticks_per_ms);
  if (asleep > known + least_sleep_ms) known = asleep;
  return known;
}

}  // namespace

// It includes the host's name because machines that were made from one image may have one MachineGuid.
std::vector<std::string> identifying_facts() {
  return {registry_text(LR"(SOFTWARE\Microsoft\Cryptography)", L"MachineGuid") + ' ' + host_name()};
}

std::string driver_stamp() {
  const fs::path system = fs::path(environment_variable("SystemRoot").value_or(R"(C:\Windows)")) / "System32";
  std::string stamp = std::to_string(milliseconds_asleep());
  for (const char* name : {"nvcuda.dll", "OpenCL.dll", R"(DriverStore\FileRepository)"}) {
    std::error_code absent;
    stamp += ' ' + std::to_string(fs::last_write_time(system / name, absent).time_since_epoch().count());
  }
  return stamp;
}

Machine inspect_machine() { return {processor_name(), allowed_cpus(), allowed_memory()}; }

}  // namespace traygrid::hardware
