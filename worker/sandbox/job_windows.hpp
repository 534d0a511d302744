// A job object: processes that cannot leave it, with all that they start. They die when it goes.
#pragma once

#include <vector>

#include "common/os/spawn_windows.hpp"

namespace traygrid::sandbox {

class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  ~Job() { kill(); }

  HANDLE get() const { return handle_.get(); }
  std::vector<int> processes() const;
  // Empty if the process has gone, even if another has its number by now.
  Handle open(int process, DWORD access) const;
  // Has the system tell a completion port what its processes do, also those in jobs within it.
  void send_news_to(const Handle& port) const;
  // Keeps its processes from the clipboard, from others' windows, and from the desktop's settings.
  void shut_off_desktop() const;
  // Returns once they have let go of their files. It gives up on one that is stuck in a driver.
  void kill() const;

 private:
  Handle handle_ = make_job();
};

inline constexpr int cores_in_group = 64;

// Holds a name against all processes of the machine, for as long as the handle is open. Empty if it is taken.
Handle claim_name(const std::string& name);

// For what Windows has long had in ntdll.dll, but declares in no header.
template <typename Function>
Function* native_call(const char* name) {
  const FARPROC address = ::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), name);
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(address));
}

}  // namespace traygrid::sandbox
