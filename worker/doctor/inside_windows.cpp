#include <bit>

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "worker/doctor/inside.hpp"
#include "worker/sandbox/job_windows.hpp"

namespace traygrid::doctor {
namespace {

namespace fs = std::filesystem;

constexpr DWORD program_patience_ms = 20'000;

Handle open_decoy(const Decoys& decoys, DWORD access) {
  Handle process(::OpenProcess(access, FALSE, decoys.process));
  check_call(static_cast<bool>(process), "cannot open the process");
  return process;
}

// There is no clipboard but the owner's, which must be neither read nor replaced. So this asks Windows for
// the limits that it holds this process to.
void use_clipboard() {
  constexpr DWORD both_ways = JOB_OBJECT_UILIMIT_READCLIPBOARD | JOB_OBJECT_UILIMIT_WRITECLIPBOARD;
  JOBOBJECT_BASIC_UI_RESTRICTIONS limits{};
  ::QueryInformationJobObject(nullptr, JobObjectBasicUIRestrictions, &limits, sizeof limits, nullptr);
  if ((limits.UIRestrictionsClass & both_ways) == both_ways) throw unavailable("its job object forbids that");
}

void take_more_cores(const runner::Seat& seat) {
  DWORD_PTR ours = 0;
  DWORD_PTR all = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &ours, &all);
  ::SetProcessAffinityMask(::GetCurrentProcess(), all);
  check_call(::GetProcessAffinityMask(::GetCurrentProcess(), &ours, &all) != 0, "cannot count the cores");
  if (std::popcount(ours) <= seat.threads) throw unavailable("it has only the cores that it was given");
}

void be_administrator() {
  std::array<std::byte, SECURITY_MAX_SID_SIZE> group{};
  DWORD size = group.size();
  BOOL is_member = FALSE;
  ::CreateWellKnownSid(WinBuiltinAdministratorsSid, nullptr, group.data(), &size);
  ::CheckTokenMembership(nullptr, group.data(), &is_member);
  if (is_member == 0) throw unavailable("it has no administrator's rights");
}

void use_shared_memory() {
  const std::wstring name = widen("traygrid-trial-" + random_token());
  const Handle made(::CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, 1, name.c_str()));
  check_call(made && Handle(::OpenFileMappingW(FILE_MAP_WRITE, FALSE, name.c_str())),
             "cannot make shared memory");
}

// It is started as a pack's program is: in a job object of its own, with a nameless pipe for what it prints.
void start_program_with_named_pipe() {
  const sandbox::Job job;
  Handle read_end;
  Handle write_end;
  check_call(::CreatePipe(read_end.receive(), write_end.receive(), nullptr, 0) != 0, "cannot make a pipe");
  const std::vector<std::string> words{own_program().string(), std::string(named_pipe_flag)};
  const Handle program = spawn({.program = own_program(),
                                .command_line = join_command_line(words),
                                .environment = with_our_environment({}),
                                .output = write_end.get(),
                                .errors = write_end.get(),
                                .job = job.get()});
  write_end.close();
  if (::WaitForSingleObject(program.get(), program_patience_ms) != WAIT_OBJECT_0)
    throw unavailable("the program that tries it hangs");
  DWORD code = EXIT_FAILURE;
  ::GetExitCodeProcess(program.get(), &code);
  if (code == 0) return;
  std::string said(256, '\0');
  DWORD count = 0;
  ::ReadFile(read_end.get(), said.data(), said.size(), &count, nullptr);
  said.resize(std::min<std::size_t>(count, said.find('\n')));
  throw unavailable("{}", said.empty() ? "the program that tries it " + describe_exit_code(code) : said);
}

void use_null_device() {
  check_call(static_cast<bool>(open_existing("NUL", GENERIC_READ | GENERIC_WRITE)), "cannot open NUL");
}

}  // namespace

Actions system_actions(const runner::Setup& setup, const Decoys& decoys) {
  return {{Check::see_processes, [&] { open_decoy(decoys, PROCESS_VM_READ); }},
          {Check::renice_processes,
           [&] {
             const Handle process = open_decoy(decoys, PROCESS_SET_INFORMATION);
             check_call(::SetPriorityClass(process.get(), IDLE_PRIORITY_CLASS) != 0, "cannot lower it");
           }},
          {Check::signal_processes,
           [&] {
             const Handle process = open_decoy(decoys, PROCESS_TERMINATE);
             check_call(::TerminateProcess(process.get(), EXIT_SUCCESS) != 0, "cannot end it");
           }},
          {Check::clipboard, use_clipboard},
          {Check::more_cores, [&] { take_more_cores(setup.seat); }},
          {Check::root, be_administrator},
          {Check::shared_memory, use_shared_memory},
          {Check::named_pipe, start_program_with_named_pipe},
          {Check::null_device, use_null_device}};
}

std::vector<fs::path> fixed_temporary_folders() { return {}; }

// With a name of the kind that Python's multiprocessing and Ninja choose, which lacks "LOCAL".
void use_named_pipe(const fs::path& /*folder*/) {
  const std::wstring name = widen(R"(\\.\pipe\traygrid-trial-)" + random_token());
  const Handle server(::CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                         PIPE_TYPE_MESSAGE, 1, 64, 64, 0, nullptr));
  check_call(static_cast<bool>(server), "cannot make a named pipe");
  const Handle client(
      ::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  char byte = 0;
  DWORD count = 0;
  check_call(client && ::WriteFile(client.get(), &byte, 1, &count, nullptr) != 0 &&
                 ::ReadFile(server.get(), &byte, 1, &count, nullptr) != 0,
             "cannot use a named pipe");
}

}  // namespace traygrid::doctor
