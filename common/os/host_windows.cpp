#include <array>

#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "common/os/host.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

fs::path our_folder_under(const char* variable) {
  const auto folder = environment_variable(variable);
  if (!folder) throw bad_input("this account has no folder for programs' data: set {}", variable);
  return fs::path(*folder) / "traygrid";
}

std::optional<int> console_columns(DWORD stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleScreenBufferInfo(::GetStdHandle(stream), &screen) == 0) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

}  // namespace

std::string host_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = name.size();
  return ::GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size) != 0 ? narrow(name.data())
                                                                                : "localhost";
}

std::string os_name() { return "windows"; }

std::optional<std::string> environment_variable(const char* name) {
  const std::wstring wide_name = widen(name);
  std::wstring value(::GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  value.resize(::GetEnvironmentVariableW(wide_name.c_str(), value.data(), value.size()));
  if (value.empty()) return std::nullopt;
  return narrow(value);
}

fs::path config_folder() { return our_folder_under("APPDATA"); }
fs::path data_folder() { return our_folder_under("LOCALAPPDATA"); }
fs::path cache_folder() { return data_folder() / "cache"; }

std::optional<int> terminal_columns() { return console_columns(STD_ERROR_HANDLE); }

bool stdout_is_terminal() { return console_columns(STD_OUTPUT_HANDLE).has_value(); }

void raise_open_file_limit() {}  // A process may hold millions of handles.

}  // namespace traygrid
