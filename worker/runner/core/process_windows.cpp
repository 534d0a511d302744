// Each run has a job object of its own, within its runner's.

#include <algorithm>
#include <array>
#include <mutex>

#include "common/base/error.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/core/freezer.hpp"
#include "worker/runner/core/invocation_windows.hpp"
#include "worker/runner/core/process.hpp"
#include "worker/sandbox/job_windows.hpp"

namespace traygrid::runner {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int cannot_execute = 126;
constexpr int no_such_program = 127;
constexpr DWORD first_fault = 0xC0000000;
constexpr DWORD pipe_bytes = 1 << 20;
constexpr auto time_between_reads = 20ms;
constexpr auto short_turn = 200ms;  // Within it, the end of a turn is looked for as often as the system can.

// The processes of the run that there is now.
struct Family {
  sandbox::Job job;
  Handle first;
  std::map<int, Handle> suspended;
};

std::mutex mutex;
std::weak_ptr<Family> current;
const Handle nudges(::CreateEventW(nullptr, FALSE, FALSE, nullptr));

void with_family(auto act) {
  const std::scoped_lock lock(mutex);
  if (const auto family = current.lock()) act(*family);
}

// A nameless pipe is the one kind that an AppContainer is sure to open, but it cannot be waited for.
class Stream {
 public:
  Stream() {
    check_call(::CreatePipe(read_end_.receive(), write_end_.receive(), nullptr, pipe_bytes) != 0,
               "cannot make a pipe");
  }

  HANDLE read_end() const { return read_end_.get(); }
  HANDLE write_end() const { return write_end_.get(); }
  Handle take_write_end() { return std::move(write_end_); }

  // False if there was nothing.
  bool read_some(auto& stream) const {
    DWORD count = 0;
    if (::PeekNamedPipe(read_end_.get(), nullptr, 0, nullptr, &count, nullptr) == 0 || count == 0)
      return false;
    std::string bytes(std::min(count, pipe_bytes), '\0');
    if (::ReadFile(read_end_.get(), bytes.data(), bytes.size(), &count, nullptr) == 0) return false;
    stream.append({bytes.data(), count});
    return true;
  }

 private:
  Handle read_end_;
  Handle write_end_;
};

Ending failed_start(const Process& process, int status, std::string_view reason) {
  return {status, fmt::format("cannot run {}: {}", process.argv.front(), reason)};
}

std::string why_not_started(const std::error_code& error) {
  if (error.value() != ERROR_BAD_EXE_FORMAT && error.value() != ERROR_EXE_MACHINE_TYPE_MISMATCH)
    return error.message();
  return "it is no program for Windows; name a script's interpreter before it, or choose --os linux";
}

Usage usage_of(const sandbox::Job& job) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION times{};
  ::QueryInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits, nullptr);
  ::QueryInformationJobObject(job.get(), JobObjectBasicAccountingInformation, &times, sizeof times, nullptr);
  const auto time = 100ns * (times.TotalUserTime.QuadPart + times.TotalKernelTime.QuadPart);
  return {limits.PeakProcessMemoryUsed, std::chrono::round<std::chrono::milliseconds>(time)};
}

}  // namespace

// A job holds on to orphans by itself.
void prepare_for_processes() {}

struct Run::State {
  explicit State(Streams& printed) : streams(printed) {}

  Streams& streams;
  std::optional<std::chrono::milliseconds> timeout;
  Clock::time_point deadline = Clock::time_point::max();  // By the running clock.
  std::optional<Stream> turns;
  Clock::time_point turn_begun_at = Clock::time_point::min();
  bool has_ended_turn = false;
  Stream output;
  Stream errors;
  std::shared_ptr<Family> family = std::make_shared<Family>();
  Ending ending;

  void start(const Process& process) {
    const Invocation invocation = invocation_of(process);
    if (process.takes_turns) turns.emplace();
    const std::scoped_lock lock(mutex);
    family->first = spawn({.program = invocation.program,
                           .command_line = invocation.command_line,
                           .environment = {process.environment.begin(), process.environment.end()},
                           .folder = process.folder,
                           .input = turns ? turns->read_end() : nullptr,
                           .output = output.take_write_end().get(),
                           .errors = errors.take_write_end().get(),
                           .job = family->job.get()});
    current = family;
  }

  bool is_first_running() const { return ::WaitForSingleObject(family->first.get(), 0) == WAIT_TIMEOUT; }

  bool read_some(bool with_output) {
    const bool had_output = with_output && output.read_some(streams.output);
    has_ended_turn |= had_output && turns;
    return errors.read_some(streams.errors) || had_output;
  }

  // Until `is_over`, which returns true; or until a nudge comes, the time is over, or stdout can take no
  // more.
  bool follow(std::chrono::milliseconds patience, auto is_over) {
    const auto until = Clock::now() + patience;
    const std::array events{nudges.get(), family->first.get()};
    const Spool::Flow flow = streams.output.flow();
    while (!is_over()) {
      const auto rest = Clock::now() < turn_begun_at + short_turn ? 1ms : time_between_reads;
      const DWORD pause = read_some(flow != Spool::Flow::stalled) ? 0 : wait_time(std::min(patience, rest));
      const DWORD woken = ::WaitForMultipleObjects(is_first_running() ? 2 : 1, events.data(), FALSE, pause);
      if (woken == WAIT_OBJECT_0 || Clock::now() >= until || streams.output.flow() != flow) return is_over();
    }
    return true;
  }
};

Run::Run(const Process& process, Streams& streams) : state_(std::make_unique<State>(streams)) {
  State& run = *state_;
  try {
    run.start(process);
  } catch (const Error& error) {
    run.ending = failed_start(
        process, error.kind() == Error::Kind::not_found ? no_such_program : cannot_execute, error.what());
  } catch (const std::system_error& error) {
    run.ending = failed_start(process, cannot_execute, why_not_started(error.code()));
  }
  if (!run.ending.failure.empty()) streams.errors.append("traygrid: " + run.ending.failure + '\n');
  renew_freeze();
  run.timeout = process.timeout;
  if (run.timeout) run.deadline = running_clock() + *run.timeout;
}

Run::~Run() = default;

void Run::begin_turn() {
  State& run = *state_;
  run.has_ended_turn = false;
  run.turn_begun_at = Clock::now();
  if (run.timeout) run.deadline = running_clock() + *run.timeout;
  DWORD written = 0;
  check_call(!run.turns || ::WriteFile(run.turns->write_end(), "\n", 1, &written, nullptr) != 0,
             "cannot write to the program");
}

bool Run::awaits_turn() { return state_->has_ended_turn && state_->is_first_running(); }

bool Run::await_end(std::chrono::milliseconds patience) {
  State& run = *state_;
  return run.follow(patience, [&] {
    return !run.is_first_running() || run.has_ended_turn || running_clock() >= run.deadline;
  });
}

bool Run::await_last_process(std::chrono::milliseconds patience) {
  return state_->follow(patience, [&] { return state_->family->job.processes().empty(); });
}

void Run::take_in_rest() {
  while (state_->read_some(true)) {
  }
}

Ending Run::finish() {
  State& run = *state_;
  const bool was_running = run.is_first_running();
  run.family->job.kill();
  take_in_rest();
  if (run.family->first) run.ending.usage = usage_of(run.family->job);
  if (DWORD code = 0; !was_running && ::GetExitCodeProcess(run.family->first.get(), &code) != 0) {
    run.ending.exit_code = static_cast<int>(code);
    run.ending.crashed = code >= first_fault && code != CONTROL_C_EXIT;
    if (code != 0) run.ending.failure = describe_exit_code(code);
  } else if (was_running && run.timeout) {
    run.ending.failure = fmt::format("timed out after {}", format_duration(*run.timeout));
  }
  return std::move(run.ending);
}

void nudge() { ::SetEvent(nudges.get()); }

// Goes on until a pass finds nobody new, for a process may start another just before it is stopped.
void suspend_descendants() {
  static const auto suspend = sandbox::native_call<LONG WINAPI(HANDLE)>("NtSuspendProcess");
  with_family([](Family& family) {
    for (bool again = true; std::exchange(again, false);) {
      for (const int number : family.job.processes()) {
        if (family.suspended.contains(number)) continue;
        suspend((family.suspended[number] = family.job.open(number, PROCESS_SUSPEND_RESUME)).get());
        again = true;
      }
    }
  });
}

void resume_descendants() {
  static const auto resume = sandbox::native_call<LONG WINAPI(HANDLE)>("NtResumeProcess");
  with_family([](Family& family) {
    for (const auto& [number, process] : std::exchange(family.suspended, {})) resume(process.get());
  });
}

// Ctrl-Break, to the first process's group. Were that not on our console, others might get it instead.
void ask_descendants_to_end() {
  with_family([](const Family& family) {
    const DWORD group = ::GetProcessId(family.first.get());
    std::array<DWORD, 1024> attached{};
    ::GetConsoleProcessList(attached.data(), attached.size());
    if (group != 0 && std::ranges::count(attached, group) > 0)
      ::GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group);
  });
}

// Windows tells who writes to a file only by refusing to open it, and would refuse the program likewise
// while we have it open. So the program is held still meanwhile.
std::map<std::string, Writers> files_being_written(const std::filesystem::path& folder,
                                                   const std::set<std::string>& names) {
  const Stillness stillness;
  std::map<std::string, Writers> files;
  for (const std::string& name : names) {
    const Handle file(::CreateFileW((folder / name).c_str(), GENERIC_READ,
                                    FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, 0, nullptr));
    if (!file && ::GetLastError() == ERROR_SHARING_VIOLATION)
      files[name] = {.only_append = false, .outlive_request_to_end = false};
  }
  return files;
}

// An orderly exit would call on each driver's library, which may hang.
void exit_with_descendants() {
  mutex.lock();
  if (const auto family = current.lock()) family->job.kill();
  ::TerminateProcess(::GetCurrentProcess(), EXIT_SUCCESS);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace traygrid::runner
