#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/enclosure.hpp"
#include "worker/sandbox/job_windows.hpp"

// After <windows.h>.
#include <psapi.h>

namespace traygrid::sandbox {
namespace {

constexpr DWORD killed = 137;
constexpr DWORD patience_after_kill_ms = 2000;

void change_limits(const Job& job, auto change) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  ::QueryInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits, nullptr);
  change(limits, limits.BasicLimitInformation.LimitFlags);
  limits.BasicLimitInformation.LimitFlags |=
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  check_call(
      ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0,
      "cannot limit a pack");
}

}  // namespace

std::vector<int> Job::processes() const {
  constexpr std::size_t head_words =
      offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof(ULONG_PTR);
  for (std::vector<ULONG_PTR> words(64);; words.resize(2 * words.size())) {
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(words.data());
    if (::QueryInformationJobObject(get(), JobObjectBasicProcessIdList, list,
                                    words.size() * sizeof(ULONG_PTR), nullptr) != 0) {
      const auto numbers = std::span(words).subspan(head_words, list->NumberOfProcessIdsInList);
      return {numbers.begin(), numbers.end()};
    }
    if (::GetLastError() != ERROR_MORE_DATA) return {};
  }
}

Handle Job::open(int process, DWORD access) const {
  Handle handle(::OpenProcess(access | PROCESS_QUERY_INFORMATION, FALSE, process));
  BOOL is_ours = FALSE;
  ::IsProcessInJob(handle.get(), get(), &is_ours);
  return handle && is_ours != 0 ? std::move(handle) : Handle();
}

// A process leaves the job's list before its files are closed, so each is waited for.
void Job::kill() const {
  std::vector<Handle> dying;
  for (const int process : processes()) dying.push_back(open(process, SYNCHRONIZE));
  ::TerminateJobObject(get(), killed);
  for (const Handle& process : dying) {
    if (::WaitForSingleObject(process.get(), patience_after_kill_ms) == WAIT_TIMEOUT) return;
  }
}

struct Enclosure::State {
  Handle news{::CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1)};
  Job job;

  // Takes all the news that there is.
  bool tells_of_refused_memory() const {
    bool refused = false;
    DWORD message = 0;
    ULONG_PTR key = 0;
    for (OVERLAPPED* process = nullptr;
         ::GetQueuedCompletionStatus(news.get(), &message, &key, &process, 0) != 0;)
      refused |= message == JOB_OBJECT_MSG_JOB_MEMORY_LIMIT;
    return refused;
  }
};

Enclosure::Enclosure(int runner) : state_(std::make_unique<State>()) {
  const Handle process(::OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, FALSE, runner));
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT port{.CompletionPort = state_->news.get()};
  HANDLE job = state_->job.get();
  check_call(process &&
                 ::SetInformationJobObject(job, JobObjectAssociateCompletionPortInformation, &port,
                                           sizeof port) != 0 &&
                 ::AssignProcessToJobObject(job, process.get()) != 0,
             "cannot put the pack's runner into a job object");
}

Enclosure::~Enclosure() = default;

std::vector<int> Enclosure::processes() const { return state_->job.processes(); }

void Enclosure::lower() const {
  change_limits(state_->job, [](auto& limits, DWORD& flags) {
    flags |= JOB_OBJECT_LIMIT_PRIORITY_CLASS;
    limits.BasicLimitInformation.PriorityClass = IDLE_PRIORITY_CLASS;
  });
}

void Enclosure::cap_memory(std::uint64_t bytes) {
  state_->tells_of_refused_memory();
  change_limits(state_->job, [&](auto& limits, DWORD& flags) {
    flags = bytes == 0 ? flags & ~JOB_OBJECT_LIMIT_JOB_MEMORY : flags | JOB_OBJECT_LIMIT_JOB_MEMORY;
    limits.JobMemoryLimit = bytes;
  });
}

bool Enclosure::has_met_cap() const { return state_->tells_of_refused_memory(); }

// There are no signals here.
bool is_stopped(int /*process*/) { return false; }

void resume(int /*process*/) {}

// What they have committed, which Windows holds for them whether they touch it or not.
std::uint64_t memory_at_most(const std::vector<int>& processes) {
  std::uint64_t bytes = 0;
  for (const int number : processes) {
    const Handle process(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, number));
    PROCESS_MEMORY_COUNTERS counters{};
    if (::K32GetProcessMemoryInfo(process.get(), &counters, sizeof counters) != 0)
      bytes += counters.PagefileUsage;
  }
  return bytes;
}

std::uint64_t memory_used(const std::vector<int>& processes) { return memory_at_most(processes); }

// Priorities belong to the whole process here, and those that it starts inherit them.
void lower_this_thread() {
  constexpr int disk_priority = 33;  // ProcessIoPriority.
  ULONG very_low = 0;
  ::SetPriorityClass(::GetCurrentProcess(), IDLE_PRIORITY_CLASS);
  native_call<LONG WINAPI(HANDLE, int, void*, ULONG)>("NtSetInformationProcess")(
      ::GetCurrentProcess(), disk_priority, &very_low, sizeof very_low);
}

// Windows weighs each thread against all others, so there is no group to lower.
void lower_control_group() {}

}  // namespace traygrid::sandbox
