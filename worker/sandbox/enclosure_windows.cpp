#include <array>

#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/enclosure.hpp"
#include "worker/sandbox/job_windows.hpp"

// After <windows.h>.
#include <psapi.h>

namespace traygrid::sandbox {
namespace {

constexpr DWORD killed = 137;
constexpr DWORD patience_after_kill_ms = 2000;

bool try_to_change_limits(const Job& job, auto change) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  ::QueryInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits, nullptr);
  change(limits, limits.BasicLimitInformation.LimitFlags);
  limits.BasicLimitInformation.LimitFlags |=
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  return ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0;
}

void change_limits(const Job& job, auto change) {
  check_call(try_to_change_limits(job, change), "cannot limit a pack");
}

// Windows would keep a process of low priority on its slowest cores, at their lowest clock.
void end_power_throttling(const Handle& process) {
  constexpr ULONG execution_speed = 1;
  std::array<ULONG, 3> version_controlled_and_throttled{1, execution_speed, 0};
  ::SetProcessInformation(process.get(), ProcessPowerThrottling, version_controlled_and_throttled.data(),
                          sizeof version_controlled_and_throttled);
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

void Job::send_news_to(const Handle& port) const {
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT news{.CompletionPort = port.get()};
  check_call(
      ::SetInformationJobObject(get(), JobObjectAssociateCompletionPortInformation, &news, sizeof news) != 0,
      "cannot follow a job object");
}

void Job::shut_off_desktop() const {
  JOBOBJECT_BASIC_UI_RESTRICTIONS limits{JOB_OBJECT_UILIMIT_ALL};
  check_call(::SetInformationJobObject(get(), JobObjectBasicUIRestrictions, &limits, sizeof limits) != 0,
             "cannot keep packs from the desktop");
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

Handle claim_name(const std::string& name) {
  const std::wstring whole_name = widen("Global\\" + name);
  ::SetLastError(ERROR_SUCCESS);
  Handle mutex(::CreateMutexW(nullptr, FALSE, whole_name.c_str()));
  return ::GetLastError() == ERROR_ALREADY_EXISTS ? Handle() : std::move(mutex);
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
  state_->job.send_news_to(state_->news);
  check_call(process && ::AssignProcessToJobObject(state_->job.get(), process.get()) != 0,
             "cannot put the pack's runner into a job object");
}

Enclosure::~Enclosure() = default;

std::vector<int> Enclosure::processes() const { return state_->job.processes(); }

// Only an account with a certain privilege may fix a job's priority. Without it, each process is lowered at
// each look.
void Enclosure::lower() const {
  const bool is_fixed = try_to_change_limits(state_->job, [](auto& limits, DWORD& flags) {
    flags |= JOB_OBJECT_LIMIT_PRIORITY_CLASS;
    limits.BasicLimitInformation.PriorityClass = IDLE_PRIORITY_CLASS;
  });
  for (const int number : processes()) {
    const Handle process = state_->job.open(number, PROCESS_SET_INFORMATION);
    if (!is_fixed) ::SetPriorityClass(process.get(), IDLE_PRIORITY_CLASS);
    end_power_throttling(process);
  }
}

// A job's processes cannot widen its affinity. The plain limit serves only where there is one processor
// group.
void Enclosure::hold_to(const std::vector<int>& cores) const {
  std::vector<GROUP_AFFINITY> groups;
  for (const int core : cores) {
    const auto group = static_cast<WORD>(core / cores_in_group);
    if (groups.empty() || groups.back().Group != group) groups.push_back({.Group = group});
    groups.back().Mask |= KAFFINITY{1} << core % cores_in_group;
  }
  if (::GetActiveProcessorGroupCount() > 1) {
    ::SetInformationJobObject(state_->job.get(), JobObjectGroupInformationEx, groups.data(),
                              groups.size() * sizeof(GROUP_AFFINITY));
    return;
  }
  change_limits(state_->job, [&](auto& limits, DWORD& flags) {
    flags |= JOB_OBJECT_LIMIT_AFFINITY;
    limits.BasicLimitInformation.Affinity = groups.front().Mask;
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
