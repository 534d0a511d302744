// Does what an agent and a runner do, on a Windows that is stricter than Wine: it refuses to fix a job's
// priority. It prints what comes of that, and the line that it finds on its standard input.
#include <array>
#include <cstdio>
#include <cstring>
#include <iostream>

#include "common/os/api_windows.hpp"
#include "common/os/child.hpp"
#include "worker/sandbox/enclosure.hpp"

namespace {

std::array<ULONG, 3> throttling{};

BOOL WINAPI set_job(HANDLE job, JOBOBJECTINFOCLASS kind, void* values, DWORD size) {
  if (kind == JobObjectExtendedLimitInformation &&
      (static_cast<JOBOBJECT_BASIC_LIMIT_INFORMATION*>(values)->LimitFlags &
       JOB_OBJECT_LIMIT_PRIORITY_CLASS) != 0) {
    ::SetLastError(ERROR_PRIVILEGE_NOT_HELD);
    return FALSE;
  }
  void* real =
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleW(L"kernel32"), "SetInformationJobObject"));
  return reinterpret_cast<decltype(&set_job)>(real)(job, kind, values, size);
}

BOOL WINAPI set_process(HANDLE /*process*/, PROCESS_INFORMATION_CLASS kind, void* values, DWORD size) {
  if (kind == ProcessPowerThrottling && size == sizeof throttling)
    std::memcpy(throttling.data(), values, size);
  return TRUE;
}

}  // namespace

// The linker takes these in place of the system's.
decltype(&set_job) job_setter asm("__imp_SetInformationJobObject") = set_job;
decltype(&set_process) process_setter asm("__imp_SetProcessInformation") = set_process;

int main() {
  std::wstring line = L"cmd";
  STARTUPINFOW startup{sizeof startup};
  PROCESS_INFORMATION runner{};
  ::CreateProcessW(nullptr, line.data(), nullptr, nullptr, FALSE, CREATE_SUSPENDED, nullptr, nullptr,
                   &startup, &runner);
  const traygrid::sandbox::Enclosure enclosure(static_cast<int>(runner.dwProcessId));
  enclosure.lower();

  traygrid::divert_stdout();
  const auto say = [](bool holds, const char* fact) {
    if (holds) traygrid::write_line_to_parent(fact);
  };
  say(::GetPriorityClass(runner.hProcess) == IDLE_PRIORITY_CLASS, "the runner has idle priority");
  say(throttling[1] == 1 && throttling[2] == 0, "its speed is not throttled");
  say(::GetFileType(::GetStdHandle(STD_INPUT_HANDLE)) != FILE_TYPE_PIPE, "a DLL would not see the pipe");
  std::string order;
  std::getline(std::cin, order);
  traygrid::write_line_to_parent(order);
}
