// Windows cannot replace a process's program. So whatever the launcher starts is its child, in a job that
// dies with the launcher, and on the same console, whose Ctrl-C reaches both.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <vector>

#include "common/os/api_windows.hpp"
#include "worker/launcher/system.hpp"

namespace traygrid::launcher {
namespace {

namespace fs = std::filesystem;

constexpr int cannot_load = 127;
constexpr DWORD first_fault = 0xC0000000;

std::atomic<bool> asked_to_stop = false;

// After a console closes or the system stops, a process is ended as soon as this returns.
BOOL WINAPI note_console_event(DWORD event) {
  if (event == CTRL_LOGOFF_EVENT) return TRUE;
  asked_to_stop = true;
  if (event == CTRL_CLOSE_EVENT || event == CTRL_SHUTDOWN_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

void set_limits(const Handle& job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{.BasicLimitInformation = {.LimitFlags = flags}};
  check_call(
      ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0,
      "cannot make a job object");
}

Handle start(const fs::path& program, char** argv, const Handle& job) {
  std::vector<std::string> words{program.string()};
  while (*++argv != nullptr) words.emplace_back(*argv);
  std::wstring line = join_command_line(words);
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = ::GetStdHandle(STD_INPUT_HANDLE),
                       .hStdOutput = ::GetStdHandle(STD_OUTPUT_HANDLE),
                       .hStdError = ::GetStdHandle(STD_ERROR_HANDLE)};
  const DWORD flags = CREATE_SUSPENDED | (::GetConsoleCP() == 0 ? CREATE_NO_WINDOW : 0);
  PROCESS_INFORMATION made{};
  check_call(::CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, nullptr, nullptr,
                              &startup, &made) != 0,
             "cannot start a process");
  const Handle thread(made.hThread);
  ::AssignProcessToJobObject(job.get(), made.hProcess);
  ::ResumeThread(thread.get());
  return Handle(made.hProcess);
}

DWORD run(const fs::path& program, char** argv) {
  const Handle job(::CreateJobObjectW(nullptr, nullptr));
  set_limits(job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  const Handle child = start(program, argv, job);
  ::SetProcessWorkingSetSize(::GetCurrentProcess(), SIZE_MAX, SIZE_MAX);  // We only wait from now on.
  ::WaitForSingleObject(child.get(), INFINITE);
  set_limits(job, 0);  // A browser that the tray has opened stays. Runners are in their agent's own jobs.
  DWORD code = 0;
  ::GetExitCodeProcess(child.get(), &code);
  return code;
}

Ending ending_of(DWORD code) {
  const bool stopped = asked_to_stop || code == CONTROL_C_EXIT;
  const int status = static_cast<int>(code);
  if (code < first_fault) return {status, stopped, false, "exited with status " + std::to_string(status)};
  std::string text(sizeof "crashed (0xC0000000)", '\0');
  text.resize(std::snprintf(text.data(), text.size(), "crashed (0x%08lX)", code));
  return {status, stopped, !stopped, text};
}

}  // namespace

fs::path own_path() { return own_program(); }

fs::path program_in(const fs::path& folder, const std::string& name) { return folder / (name + ".exe"); }

std::optional<fs::path> default_data_folder() {
  const wchar_t* folder = ::_wgetenv(L"LOCALAPPDATA");
  if (folder == nullptr || *folder == L'\0') return std::nullopt;
  return fs::path(folder) / "traygrid" / "worker";
}

void set_variable(const char* name, const std::string& value) {
  ::SetEnvironmentVariableW(widen(name).c_str(), widen(value).c_str());
}

// `argument` is only a copy of its part of the command line.
void wipe_argument(char* argument) {
  const std::wstring text = widen(argument);
  wchar_t* line = ::GetCommandLineW();
  if (const auto place = std::wstring_view(line).find(text); place != std::wstring_view::npos)
    std::fill_n(line + place, text.size(), L'x');
  std::memset(argument, 'x', std::strlen(argument));
}

void become(const fs::path& program, char** argv) { std::exit(supervise(program, argv).status); }

Ending supervise(const fs::path& program, char** argv) {
  ::SetConsoleCtrlHandler(note_console_event, TRUE);
  try {
    return ending_of(run(program, argv));
  } catch (const std::system_error& error) {
    const std::string reason = error.code().message();
    std::fprintf(stderr, "traygrid-worker: cannot start %s: %s\n", program.string().c_str(), reason.c_str());
    return {cannot_load, asked_to_stop, true,
            "could not be started (error " + std::to_string(error.code().value()) + ')'};
  }
}

}  // namespace traygrid::launcher
