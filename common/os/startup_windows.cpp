// Linked into every program. Before `main`, it makes files and streams carry bytes unchanged, as they do on
// Linux, and the console show UTF-8 and obey escape sequences.

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <csignal>
#include <cstdlib>
#include <initializer_list>

namespace traygrid {
namespace {

class Startup {
 public:
  Startup() noexcept {
    _fmode = _O_BINARY;
    for (const int stream : {0, 1, 2}) ::_setmode(stream, _O_BINARY);
    ::SetConsoleOutputCP(CP_UTF8);
    for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
      DWORD mode = 0;
      if (::GetConsoleMode(::GetStdHandle(stream), &mode) != 0)
        ::SetConsoleMode(::GetStdHandle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    // A crash or a missing DLL must end a process, not open a window that waits for a click. Children inherit
    // this.
    ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    // Otherwise `abort` exits with 3, which would pass for a master's refusal.
    std::signal(SIGABRT, [](int) { ::TerminateProcess(::GetCurrentProcess(), STATUS_STACK_BUFFER_OVERRUN); });
  }
  Startup(const Startup&) = delete;
  Startup& operator=(const Startup&) = delete;
  ~Startup() { ::SetConsoleOutputCP(shell_code_page_); }

 private:
  UINT shell_code_page_ = ::GetConsoleOutputCP();
};

const Startup startup;

}  // namespace
}  // namespace traygrid
