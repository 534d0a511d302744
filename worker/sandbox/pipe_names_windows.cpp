#include "worker/sandbox/pipe_names_windows.hpp"

#include <winternl.h>

#include "common/base/error.hpp"
#include "common/os/security_windows.hpp"

namespace traygrid::sandbox {
namespace {

constexpr DWORD no_more_news = 0;  // No message of a job has this number.

UNICODE_STRING counted_text(std::wstring& text) {
  const auto bytes = static_cast<USHORT>(text.size() * sizeof(wchar_t));
  return {bytes, bytes, text.data()};
}

void check_status(NTSTATUS status, std::string_view action) {
  if (status < 0) throw unavailable("cannot {}: status 0x{:08X}", action, static_cast<DWORD>(status));
}

std::wstring pipe_folder_of(const std::string& container_identity) {
  DWORD session = 0;
  ::ProcessIdToSessionId(::GetCurrentProcessId(), &session);
  return widen(fmt::format(R"(\Device\NamedPipe\Sessions\{}\AppContainerNamedObjects\{})", session,
                           container_identity));
}

}  // namespace

PipeNames::PipeNames(const Job& job, const std::string& container_identity) {
  // Containers may look into the map, and not change it.
  Security security(fmt::format("D:(A;;GA;;;{})(A;;GRGX;;;S-1-15-2-1)", own_sid()));
  OBJECT_ATTRIBUTES attributes{.Length = sizeof attributes,
                               .SecurityDescriptor = security.get()->lpSecurityDescriptor};
  check_status(native_call<NTSTATUS WINAPI(HANDLE*, ACCESS_MASK, OBJECT_ATTRIBUTES*)>(
                   "NtCreateDirectoryObject")(map_.receive(), GENERIC_ALL, &attributes),
               "make a device map");

  std::wstring name = L"pipe";
  std::wstring folder = pipe_folder_of(container_identity);
  UNICODE_STRING counted_name = counted_text(name);
  UNICODE_STRING target = counted_text(folder);
  attributes.RootDirectory = map_.get();
  attributes.ObjectName = &counted_name;
  check_status(native_call<NTSTATUS WINAPI(HANDLE*, ACCESS_MASK, OBJECT_ATTRIBUTES*, UNICODE_STRING*)>(
                   "NtCreateSymbolicLinkObject")(link_.receive(), GENERIC_ALL, &attributes, &target),
               "link to the container's pipes");

  job.send_news_to(news_);
  thread_ = std::jthread([this, &job] { serve_new_processes(job); });
}

PipeNames::~PipeNames() { ::PostQueuedCompletionStatus(news_.get(), no_more_news, 0, nullptr); }

void PipeNames::serve_new_processes(const Job& job) const {
  constexpr int device_map = 23;  // ProcessDeviceMap.
  const auto set = native_call<NTSTATUS WINAPI(HANDLE, int, void*, ULONG)>("NtSetInformationProcess");
  ::SetThreadPriority(::GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
  DWORD message = 0;
  ULONG_PTR key = 0;
  OVERLAPPED* number = nullptr;
  while (::GetQueuedCompletionStatus(news_.get(), &message, &key, &number, INFINITE) != 0 &&
         message != no_more_news) {
    if (message != JOB_OBJECT_MSG_NEW_PROCESS) continue;
    HANDLE map = map_.get();
    if (const Handle process = job.open(PtrToInt(number), PROCESS_SET_INFORMATION))
      set(process.get(), device_map, &map, sizeof map);
  }
}

}  // namespace traygrid::sandbox
