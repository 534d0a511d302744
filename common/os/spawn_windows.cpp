#include "common/os/spawn_windows.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid {
namespace {

// Sorted by name whatever its case, as Windows wants it.
std::wstring environment_block(const std::map<std::string, std::string>& environment) {
  std::map<std::string, std::string> entries;
  for (const auto& [name, value] : environment) entries[lower_case(name)] = fmt::format("{}={}", name, value);
  std::string block;
  for (const auto& [name, entry] : entries) block.append(entry).push_back('\0');
  return widen(block + '\0');
}

// Some versions of Windows refuse NUL to an AppContainer. A pipe that nobody writes to reads the same.
Handle empty_stream() {
  Handle stream = open_existing("NUL", GENERIC_READ | GENERIC_WRITE);
  Handle write_end;
  if (!stream) ::CreatePipe(stream.receive(), write_end.receive(), nullptr, 0);
  return stream;
}

Handle inheritable_copy(HANDLE handle) {
  Handle copy;
  const auto duplicate = [&, self = ::GetCurrentProcess()](HANDLE original) {
    return ::DuplicateHandle(self, original, self, copy.receive(), 0, TRUE, DUPLICATE_SAME_ACCESS) != 0;
  };
  if (handle != nullptr && handle != INVALID_HANDLE_VALUE && duplicate(handle)) return copy;
  check_call(duplicate(empty_stream().get()), "cannot open NUL");
  return copy;
}

// A child's standard handles and container. Without a list of the handles, it would also inherit those that
// other threads are passing to their children.
class Attributes {
 public:
  explicit Attributes(const Spawn& request)
      : copies_{inheritable_copy(request.input), inheritable_copy(request.output),
                inheritable_copy(request.errors)},
        listed_{copies_[0].get(), copies_[1].get(), copies_[2].get()} {
    SIZE_T size = 0;
    ::InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
    memory_.resize(size);
    check_call(::InitializeProcThreadAttributeList(list(), 2, 0, &size) != 0 &&
                   ::UpdateProcThreadAttribute(list(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, listed_.data(),
                                               sizeof listed_, nullptr, nullptr) != 0,
               "cannot pass handles on");
    check_call(
        request.container == nullptr ||
            ::UpdateProcThreadAttribute(list(), 0, PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES,
                                        request.container, sizeof *request.container, nullptr, nullptr) != 0,
        "cannot name a process's AppContainer");
  }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;
  ~Attributes() { ::DeleteProcThreadAttributeList(list()); }

  STARTUPINFOEXW startup_info() {
    return {.StartupInfo = {.cb = sizeof(STARTUPINFOEXW),
                            .dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK,
                            .hStdInput = listed_[0],
                            .hStdOutput = listed_[1],
                            .hStdError = listed_[2]},
            .lpAttributeList = list()};
  }

 private:
  LPPROC_THREAD_ATTRIBUTE_LIST list() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory_.data());
  }

  std::array<Handle, 3> copies_;
  std::array<HANDLE, 3> listed_;
  std::vector<std::byte> memory_;
};

PROCESS_INFORMATION create_suspended(const Spawn& request) {
  const bool have_console = ::GetConsoleCP() != 0;  // If not, Windows would open one for the child.
  const DWORD flags = request.flags | (have_console ? 0 : CREATE_NO_WINDOW) | CREATE_NEW_PROCESS_GROUP |
                      CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
  Attributes attributes(request);
  STARTUPINFOEXW startup = attributes.startup_info();
  std::wstring desktop = request.desktop;
  if (!desktop.empty()) startup.StartupInfo.lpDesktop = desktop.data();
  std::wstring line = request.command_line;
  std::wstring environment = environment_block(request.environment);
  const wchar_t* folder = request.folder.empty() ? nullptr : request.folder.c_str();
  PROCESS_INFORMATION made{};
  const BOOL created = ::CreateProcessW(request.program.c_str(), line.data(), nullptr, nullptr, TRUE, flags,
                                        environment.data(), folder, &startup.StartupInfo, &made);
  check_call(created != 0, "cannot start a process");
  return made;
}

}  // namespace

Handle spawn(const Spawn& request) {
  const PROCESS_INFORMATION made = create_suspended(request);
  Handle process(made.hProcess);
  const Handle thread(made.hThread);
  try {
    check_call(request.job == nullptr || ::AssignProcessToJobObject(request.job, process.get()) != 0,
               "cannot put a process into its job");
  } catch (const std::system_error&) {
    ::TerminateProcess(process.get(), EXIT_FAILURE);
    throw;
  }
  ::ResumeThread(thread.get());
  return process;
}

Handle make_job() {
  Handle job(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  check_call(job && ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                              sizeof limits) != 0,
             "cannot make a job object");
  return job;
}

std::map<std::string, std::string> with_our_environment(std::map<std::string, std::string> environment) {
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> block(::GetEnvironmentStringsW(),
                                                                             ::FreeEnvironmentStringsW);
  for (std::wstring_view entry = block.get(); !entry.empty(); entry = entry.data() + entry.size() + 1) {
    const std::size_t equals = entry.find('=', 1);  // The names of drives' current folders begin with one.
    const std::string name = narrow(entry.substr(0, equals));
    const auto is_same = [&](const auto& given) { return lower_case(given.first) == lower_case(name); };
    if (std::ranges::none_of(environment, is_same)) environment[name] = narrow(entry.substr(equals + 1));
  }
  return environment;
}

std::string describe_exit_code(DWORD code) {
  constexpr DWORD first_fault = 0xC0000000;
  constexpr DWORD last_fault = 0xCFFFFFFF;
  if (code < first_fault || code > last_fault)
    return fmt::format("exited with status {}", static_cast<int>(code));
  static const std::map<DWORD, std::string_view> usual{
      {0xC0000005, " (access violation)"},    {0xC0000017, " (out of memory)"},
      {0xC000001D, " (illegal instruction)"}, {0xC000007B, " (a DLL is for another system)"},
      {0xC0000094, " (division by zero)"},    {0xC00000FD, " (stack overflow)"},
      {0xC0000135, " (a DLL is missing)"},    {0xC0000139, " (a DLL is of another version)"}};
  return fmt::format("crashed with code 0x{:08X}{}", code, usual.contains(code) ? usual.at(code) : "");
}

}  // namespace traygrid
