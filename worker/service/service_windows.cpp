#include "common/base/error.hpp"
#include "common/os/security_windows.hpp"
#include "common/pause.hpp"
#include "common/program.hpp"
#include "worker/service/system.hpp"
// It needs windows.h before it.
#include <aclapi.h>

namespace traygrid::service {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ServiceHandle = std::unique_ptr<SC_HANDLE__, decltype(&::CloseServiceHandle)>;

constexpr const wchar_t* name = L"Traygrid";
constexpr std::chrono::milliseconds stop_patience = 30s;
constexpr std::chrono::milliseconds restart_delay = 1min;
// In SDDL: the system, administrators and LocalService may do all; users may read.
constexpr const char* for_the_service = "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;LS)";
constexpr const char* readable_by_users = "(A;OICI;FRFX;;;BU)";

void check(bool succeeded, const char* verb) {
  if (!succeeded) throw unavailable("cannot {} the Traygrid service: {}", verb, error_text());
}

ServiceHandle open_services() {
  ServiceHandle services(::OpenSCManagerW(nullptr, nullptr, SC_MANAGER_CREATE_SERVICE), ::CloseServiceHandle);
  check(services != nullptr, "manage");
  return services;
}

// Null if there is none.
ServiceHandle open_service() {
  const ServiceHandle services = open_services();
  ServiceHandle service(::OpenServiceW(services.get(), name, SERVICE_ALL_ACCESS), ::CloseServiceHandle);
  check(service || ::GetLastError() == ERROR_SERVICE_DOES_NOT_EXIST, "open");
  return service;
}

ServiceHandle create_service() {
  const std::wstring command = L'"' + own_program().wstring() + L"\" serve";
  const ServiceHandle services = open_services();
  ServiceHandle service(
      ::CreateServiceW(services.get(), name, L"Traygrid worker", SERVICE_ALL_ACCESS,
                       SERVICE_WIN32_OWN_PROCESS, SERVICE_AUTO_START, SERVICE_ERROR_NORMAL, command.c_str(),
                       nullptr, nullptr, nullptr, L"NT AUTHORITY\\LocalService", L""),
      ::CloseServiceHandle);
  check(service != nullptr, "create");
  std::wstring text = L"Computes for the lab's grid while nobody uses this computer.";
  SERVICE_DESCRIPTIONW description{text.data()};
  ::ChangeServiceConfig2W(service.get(), SERVICE_CONFIG_DESCRIPTION, &description);
  SC_ACTION restart{SC_ACTION_RESTART, static_cast<DWORD>(restart_delay.count())};
  SERVICE_FAILURE_ACTIONSW on_crash{.cActions = 1, .lpsaActions = &restart};
  ::ChangeServiceConfig2W(service.get(), SERVICE_CONFIG_FAILURE_ACTIONS, &on_crash);
  return service;
}

void set_access(const fs::path& path, const std::string& rules) {
  Security security(rules);
  ACL* list = nullptr;
  BOOL present = FALSE;
  BOOL by_default = FALSE;
  ::GetSecurityDescriptorDacl(security.get()->lpSecurityDescriptor, &present, &list, &by_default);
  const DWORD error = ::SetNamedSecurityInfoW(path.wstring().data(), SE_FILE_OBJECT,
                                              DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION,
                                              nullptr, nullptr, list, nullptr);
  if (error != ERROR_SUCCESS)
    throw unavailable("cannot give {} to the service: {}", path.string(), error_text(error));
}

// An administrator has joined, so the private files are still that person's.
void hand_over_folders(const Places& places) {
  fs::create_directories(places.run);
  set_access(places.run, fmt::format("{}{}", for_the_service, readable_by_users));
  fs::create_directories(places.data);
  set_access(places.data, for_the_service);
  for (const fs::directory_entry& entry : fs::directory_iterator(places.data)) {
    if (entry.is_regular_file()) set_access(entry.path(), for_the_service);
  }
}

// Windows calls its two functions on different threads, and gives the first no argument of ours.
struct Running {
  static inline const Places* places = nullptr;
  static inline const std::stop_source ending;
  static inline SERVICE_STATUS_HANDLE handle = nullptr;

  static void report(DWORD state, DWORD error = NO_ERROR) {
    SERVICE_STATUS status{.dwServiceType = SERVICE_WIN32_OWN_PROCESS,
                          .dwCurrentState = state,
                          .dwWin32ExitCode = error,
                          .dwWaitHint = static_cast<DWORD>(stop_patience.count())};
    if (state == SERVICE_RUNNING) status.dwControlsAccepted = SERVICE_ACCEPT_STOP | SERVICE_ACCEPT_SHUTDOWN;
    ::SetServiceStatus(handle, &status);
  }

  static void WINAPI obey(DWORD order) {
    if (order != SERVICE_CONTROL_STOP && order != SERVICE_CONTROL_SHUTDOWN) return;
    report(SERVICE_STOP_PENDING);
    ending.request_stop();
  }

  static void WINAPI work(DWORD /*count*/, wchar_t** /*arguments*/) {
    handle = ::RegisterServiceCtrlHandlerW(name, obey);
    report(SERVICE_RUNNING);
    const int status = run_program("traygrid-service", [] {
      keep_worker(*places, ending.get_token());
      return exit_status::done;
    });
    report(SERVICE_STOPPED, status == exit_status::done ? NO_ERROR : ERROR_PROCESS_ABORTED);
  }
};

}  // namespace

void serve(const Places& places) {
  Running::places = &places;
  std::wstring own_name = name;
  const SERVICE_TABLE_ENTRYW table[] = {{own_name.data(), Running::work}, {}};
  check(::StartServiceCtrlDispatcherW(table), "be");
}

void start_service(const Places& places) {
  ServiceHandle service = open_service();
  if (!service) service = create_service();
  hand_over_folders(places);
  check(::StartServiceW(service.get(), 0, nullptr) || ::GetLastError() == ERROR_SERVICE_ALREADY_RUNNING,
        "start");
}

void stop_service() {
  const ServiceHandle service = open_service();
  const auto deadline = std::chrono::steady_clock::now() + stop_patience;
  for (SERVICE_STATUS status{}; service; pause(100ms, {})) {
    check(::QueryServiceStatus(service.get(), &status), "watch");
    if (status.dwCurrentState == SERVICE_STOPPED) return;
    if (status.dwCurrentState == SERVICE_RUNNING)
      ::ControlService(service.get(), SERVICE_CONTROL_STOP, &status);
    if (std::chrono::steady_clock::now() > deadline)
      throw unavailable("the Traygrid service does not stop; restart Windows, and try again");
  }
}

void delete_service() {
  if (const ServiceHandle service = open_service())
    check(::DeleteService(service.get()) || ::GetLastError() == ERROR_SERVICE_MARKED_FOR_DELETE, "delete");
}

}  // namespace traygrid::service
