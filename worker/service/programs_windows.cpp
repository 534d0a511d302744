#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/spawn_windows.hpp"
#include "worker/service/system.hpp"
#include "worker/tray/tray.hpp"
// It needs windows.h before it.
#include <tlhelp32.h>

namespace traygrid::service {
namespace {

namespace fs = std::filesystem;

constexpr DWORD patience_ms = 3000;
constexpr std::chrono::seconds join_patience{20};

bool runs_from(const Handle& process, const std::vector<fs::path>& folders) {
  DWORD length = UNICODE_STRING_MAX_CHARS;
  std::wstring program(length, L'\0');
  return ::QueryFullProcessImageNameW(process.get(), 0, program.data(), &length) &&
         lies_within(program.substr(0, length), folders);
}

// A tray that is killed leaves its icon behind.
void close_if_tray(DWORD id, const Handle& process) {
  const std::wstring kind = widen(tray::program);
  for (HWND window = nullptr;
       (window = ::FindWindowExW(nullptr, window, kind.c_str(), nullptr)) != nullptr;) {
    DWORD owner = 0;
    ::GetWindowThreadProcessId(window, &owner);
    if (owner == id && ::PostMessageW(window, WM_CLOSE, 0, 0))
      ::WaitForSingleObject(process.get(), patience_ms);
  }
}

std::map<DWORD, Handle> programs_in(const std::vector<fs::path>& folders) {
  constexpr DWORD rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_TERMINATE | SYNCHRONIZE;
  const Handle list(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  std::map<DWORD, Handle> found;
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = ::Process32FirstW(list.get(), &entry); more; more = ::Process32NextW(list.get(), &entry)) {
    Handle process(::OpenProcess(rights, FALSE, entry.th32ProcessID));
    if (process && runs_from(process, folders)) found.emplace(entry.th32ProcessID, std::move(process));
  }
  found.erase(::GetCurrentProcessId());
  return found;
}

Spawn sibling(const char* name, std::vector<std::string> words) {
  const fs::path program = own_program().replace_filename(name);
  words.insert(words.begin(), program.string());
  return {
      .program = program, .command_line = join_command_line(words), .environment = with_our_environment({})};
}

}  // namespace

// Not through the launcher, which would run what the service's account has downloaded, as an administrator.
int join(const std::vector<std::string>& options) {
  std::vector<std::string> words{"--join-only", "--quiet", "--sandbox", "off"};
  words.insert(words.end(), options.begin(), options.end());
  const Handle job = make_job();
  Spawn request = sibling("traygrid-agent.exe", words);
  request.errors = ::GetStdHandle(STD_ERROR_HANDLE);
  request.job = job.get();
  const Handle agent = spawn(request);
  if (::WaitForSingleObject(agent.get(), wait_time(join_patience)) != WAIT_OBJECT_0) {
    ::TerminateJobObject(job.get(), EXIT_FAILURE);
    ::WaitForSingleObject(agent.get(), patience_ms);
    throw unavailable("the master does not answer; is this computer on the lab's network?");
  }
  DWORD status = EXIT_FAILURE;
  ::GetExitCodeProcess(agent.get(), &status);
  return static_cast<int>(status);
}

// The launcher picks the newest release's.
void start_tray() { spawn(sibling("traygrid-worker.exe", {"tray"})); }

void end_programs_in(const std::vector<fs::path>& folders) {
  const std::map<DWORD, Handle> programs = programs_in(folders);
  for (const auto& [id, process] : programs) close_if_tray(id, process);
  for (const auto& [id, process] : programs) ::TerminateProcess(process.get(), EXIT_FAILURE);
  for (const auto& [id, process] : programs) ::WaitForSingleObject(process.get(), patience_ms);
}

}  // namespace traygrid::service
