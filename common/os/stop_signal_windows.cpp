#include <io.h>

#include <mutex>
#include <thread>

#include "common/os/api_windows.hpp"
#include "common/os/stop_signal.hpp"

namespace traygrid {
namespace {

// Never destroyed, for Windows may call on a thread of its own while the program ends.
struct Listener {
  std::mutex mutex;
  std::function<void()> stop;
}& listener = *new Listener;

BOOL WINAPI on_console_event(DWORD event) {
  if (event == CTRL_LOGOFF_EVENT) return TRUE;  // Only services hear this, and of anybody's log-out.
  {
    const std::scoped_lock lock(listener.mutex);
    listener.stop();
  }
  // After these, the process is ended as soon as we return, or after five seconds.
  if (event == CTRL_CLOSE_EVENT || event == CTRL_SHUTDOWN_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

}  // namespace

void on_stop_signal(std::function<void()> stop) {
  const std::scoped_lock lock(listener.mutex);
  if (!std::exchange(listener.stop, std::move(stop))) ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

void on_parent_exit(std::function<void()> stop) {
  std::thread([stop = std::move(stop)] {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only our runtime knows it after `divert_stdout`.
    auto* const lifeline = reinterpret_cast<HANDLE>(::_get_osfhandle(0));
    char ignored = 0;
    DWORD count = 1;
    while (count > 0 && ::ReadFile(lifeline, &ignored, 1, &count, nullptr) != 0) {
    }
    stop();
  }).detach();
}

}  // namespace traygrid
