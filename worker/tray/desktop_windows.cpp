#include <array>

#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "worker/idle/sessions_windows.hpp"
#include "worker/tray/desktop.hpp"
// These need windows.h before them.
#include <objbase.h>
#include <powrprof.h>
#include <shellapi.h>

namespace traygrid::tray {
namespace {

constexpr DWORD most_ticks_ahead = 60'000;

// Ticks wrap after 49 days, and a program that makes up input may date it a little ahead.
std::optional<std::chrono::milliseconds> time_since_input() {
  LASTINPUTINFO input{.cbSize = sizeof input};
  if (!::GetLastInputInfo(&input)) return std::nullopt;
  const DWORD now = ::GetTickCount();
  return std::chrono::milliseconds(input.dwTime - now < most_ticks_ahead ? 0 : now - input.dwTime);
}

bool is_screen_held() {
  ULONG wishes = 0;
  return ::CallNtPowerInformation(SystemExecutionState, nullptr, 0, &wishes, sizeof wishes) == 0 &&
         (wishes & ES_DISPLAY_REQUIRED) != 0;
}

bool is_background(HWND window) {
  std::array<wchar_t, 16> name{};
  ::GetClassNameW(window, name.data(), name.size());
  return window == ::GetDesktopWindow() || window == ::GetShellWindow() ||
         std::wstring_view(name.data()) == L"WorkerW";
}

// A maximised window may cover its screen too, but has a title bar.
bool covers_its_screen(HWND window) {
  RECT frame{};
  MONITORINFO screen{.cbSize = sizeof screen};
  if (!::GetWindowRect(window, &frame) ||
      !::GetMonitorInfoW(::MonitorFromWindow(window, MONITOR_DEFAULTTONEAREST), &screen))
    return false;
  RECT both{};
  ::UnionRect(&both, &frame, &screen.rcMonitor);
  return ::EqualRect(&both, &frame) && (::GetWindowLongW(window, GWL_STYLE) & WS_CAPTION) != WS_CAPTION;
}

// The shell's "busy" is not asked for: a graphics driver's invisible overlay sets it for good.
bool is_full_screen() {
  QUERY_USER_NOTIFICATION_STATE state = QUNS_ACCEPTS_NOTIFICATIONS;
  ::SHQueryUserNotificationState(&state);
  if (state == QUNS_NOT_PRESENT) return false;  // A screen saver.
  if (state == QUNS_RUNNING_D3D_FULL_SCREEN || state == QUNS_PRESENTATION_MODE) return true;
  HWND front = ::GetForegroundWindow();
  return front != nullptr && !is_background(front) && covers_its_screen(front);
}

idle::Sighting look() {
  if (idle::is_own_session_locked()) return {.idle = idle::idle_when_locked};
  const auto idle = time_since_input();
  return {.idle = idle,
          .problem = idle ? "" : "Windows does not say when this desktop was last used",
          .screen_held = is_screen_held(),
          .full_screen = is_full_screen()};
}

}  // namespace

std::string desktop_name() { return "Windows"; }  // The worker tells sessions apart by itself.

std::function<idle::Sighting()> make_input_sensor() {
  ::SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
  return look;
}

}  // namespace traygrid::tray
