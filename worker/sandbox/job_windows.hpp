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
  // Returns once they have let go of their files. It gives up on one that is stuck in a driver.
  void kill() const;

 private:
  Handle handle_ = make_job();
};

// For what Windows has long had in ntdll.dll, but declares in no header.
template <typename Function>
Function* native_call(const char* name) {
  const FARPROC address = ::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), name);
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(address));
}

}  // namespace traygrid::sandbox
