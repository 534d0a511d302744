// The icon lies in the taskbar's notification area, and sends its clicks to a window that is never shown.

#include <atomic>
#include <mutex>
#include <utility>

#include "common/base/error.hpp"
#include "common/crypto/sha256.hpp"
#include "worker/tray/desktop.hpp"
#include "worker/tray/icon.hpp"
#include "worker/tray/popup_windows.hpp"
#include "worker/tray/tray.hpp"
// These need windows.h before them.
#include <shellapi.h>
#include <shlwapi.h>
#include <windowsx.h>

namespace traygrid::tray {
namespace {

constexpr UINT icon_message = WM_APP;
constexpr UINT view_message = WM_APP + 1;
constexpr const wchar_t* state_property = L"state";
constexpr int bytes_per_pixel = 4;

using Icon = std::unique_ptr<HICON__, decltype(&::DestroyIcon)>;
using Window = std::unique_ptr<HWND__, decltype(&::DestroyWindow)>;

// In the taskbar's own pixels, so that nothing is scaled.
int icon_side() {
  const UINT dpi = ::GetDpiForWindow(::FindWindowW(L"Shell_TrayWnd", nullptr));
  return ::GetSystemMetricsForDpi(SM_CXSMICON, dpi != 0 ? dpi : ::GetDpiForSystem());
}

Icon make_icon(idle::State state, int side) {
  std::vector<std::uint8_t> pixels = draw_icon(state, side);
  for (auto pixel = pixels.begin(); pixel != pixels.end(); pixel += bytes_per_pixel)
    std::reverse(pixel, pixel + bytes_per_pixel);
  const std::vector<std::uint8_t> mask(pixels.size());  // The pixels' alpha takes its place.
  return {::CreateIcon(nullptr, side, side, 1, CHAR_BIT * bytes_per_pixel, mask.data(), pixels.data()),
          ::DestroyIcon};
}

// Nothing if this desktop has a tray with the same options already.
Handle claim_desktop() {
  const std::string options = narrow(::PathGetArgsW(::GetCommandLineW()));
  const std::wstring name = widen(fmt::format("Local\\{}-{}", program, sha256(options)));
  Handle claim(::CreateMutexW(nullptr, FALSE, name.c_str()));
  return ::GetLastError() == ERROR_ALREADY_EXISTS ? Handle() : std::move(claim);
}

class TaskbarPanel final : public Panel {
 public:
  explicit TaskbarPanel(std::function<void(const Item&)> clicked) : clicked_(std::move(clicked)) {}

  void show(View view) override {
    const std::scoped_lock lock(mutex_);
    view_ = std::move(view);
    post(view_message);
  }

  void run(const std::stop_token& stop) override {
    const Handle claim = claim_desktop();
    if (!claim) return;
    const Window window = make_window();
    window_ = window.get();
    const std::stop_callback close(stop, [this] { post(WM_CLOSE); });
    refresh();
    for (MSG message; ::GetMessageW(&message, nullptr, 0, 0) > 0;) ::DispatchMessageW(&message);
    NOTIFYICONDATAW icon{.cbSize = sizeof icon, .hWnd = window_.exchange(nullptr)};
    ::Shell_NotifyIconW(NIM_DELETE, &icon);
  }

 private:
  // A window for messages alone would not hear of a new taskbar.
  Window make_window() {
    ::SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
    const std::wstring name = widen(program);
    const WNDCLASSW kind{.lpfnWndProc = receive, .lpszClassName = name.c_str()};
    ::RegisterClassW(&kind);
    Window window(::CreateWindowExW(WS_EX_TOOLWINDOW, name.c_str(), L"Traygrid", WS_POPUP, 0, 0, 0, 0,
                                    nullptr, nullptr, nullptr, nullptr),
                  ::DestroyWindow);
    if (!window) throw unavailable("Windows makes no window: {}", error_text());
    ::SetPropW(window.get(), state_property, this);
    ::ChangeWindowMessageFilterEx(window.get(), taskbar_created_, MSGFLT_ALLOW, nullptr);
    return window;
  }

  static LRESULT CALLBACK receive(HWND window, UINT message, WPARAM first, LPARAM second) {
    auto* self = static_cast<TaskbarPanel*>(::GetPropW(window, state_property));
    if (self != nullptr && self->handle(message, first, second)) return 0;
    return ::DefWindowProcW(window, message, first, second);
  }

  bool handle(UINT message, WPARAM first, LPARAM second) {
    if (message == taskbar_created_) shown_.reset();
    if (message == taskbar_created_ || message == view_message) {
      refresh();
    } else if (message == icon_message) {
      const UINT event = LOWORD(second);
      if (event == WM_CONTEXTMENU || event == NIN_SELECT || event == NIN_KEYSELECT)
        open_menu({GET_X_LPARAM(first), GET_Y_LPARAM(first)});
    } else if (message == WM_CLOSE) {
      ::EndMenu();
      ::PostQuitMessage(0);
    } else {
      return false;
    }
    return true;
  }

  // A view comes every few seconds, so a taskbar that was not ready, or has a new scale, is soon caught up
  // with.
  void refresh() {
    const std::pair look(view().state, icon_side());
    if (shown_ == look) return;
    const Icon picture = make_icon(look.first, look.second);
    NOTIFYICONDATAW icon{.cbSize = sizeof icon,
                         .hWnd = window_,
                         .uFlags = NIF_MESSAGE | NIF_ICON | NIF_TIP | NIF_SHOWTIP,
                         .uCallbackMessage = icon_message,
                         .hIcon = picture.get()};
    icon.uVersion = NOTIFYICON_VERSION_4;
    widen(fmt::format("Traygrid: {}", tip_of(look.first))).copy(icon.szTip, std::size(icon.szTip) - 1);
    const bool placed = ::Shell_NotifyIconW(NIM_MODIFY, &icon) || ::Shell_NotifyIconW(NIM_ADD, &icon);
    shown_ = placed && ::Shell_NotifyIconW(NIM_SETVERSION, &icon) ? std::optional(look) : std::nullopt;
  }

  void open_menu(POINT place) {
    if (std::exchange(menu_is_open_, true)) return;
    const std::optional<Item> chosen = pop_up(view().menu, window_, place);
    menu_is_open_ = false;
    if (chosen) clicked_(*chosen);
  }

  View view() {
    const std::scoped_lock lock(mutex_);
    return view_;
  }

  void post(UINT message) const {
    if (HWND window = window_) ::PostMessageW(window, message, 0, 0);
  }

  const std::function<void(const Item&)> clicked_;
  const UINT taskbar_created_ = ::RegisterWindowMessageW(L"TaskbarCreated");
  std::atomic<HWND> window_ = nullptr;
  std::mutex mutex_;
  View view_;
  std::optional<std::pair<idle::State, int>> shown_;
  bool menu_is_open_ = false;
};

}  // namespace

std::unique_ptr<Panel> make_panel(std::function<void(const Item&)> clicked) {
  return std::make_unique<TaskbarPanel>(std::move(clicked));
}

}  // namespace traygrid::tray
