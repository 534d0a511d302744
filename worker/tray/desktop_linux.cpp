#include <unistd.h>
#include <xcb/screensaver.h>

#include <cstdlib>

#include "common/os/host.hpp"
#include "worker/idle/bus_linux.hpp"
#include "worker/tray/desktop.hpp"
#include "worker/tray/wayland_linux.hpp"

namespace traygrid::tray {
namespace {

using namespace std::chrono_literals;
using bus::Bus;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr auto time_between_inquiries = 5s;

constexpr bus::Object gnome_idleness{"org.gnome.Mutter.IdleMonitor", "/org/gnome/Mutter/IdleMonitor/Core",
                                     "org.gnome.Mutter.IdleMonitor"};
constexpr bus::Object gnome_session{"org.gnome.SessionManager", "/org/gnome/SessionManager",
                                    "org.gnome.SessionManager"};
constexpr bus::Object kde_power{"org.kde.Solid.PowerManagement", "/org/kde/Solid/PowerManagement/PolicyAgent",
                                "org.kde.Solid.PowerManagement.PolicyAgent"};
constexpr bus::Object xfce_power{"org.xfce.PowerManager", "/org/freedesktop/PowerManagement/Inhibit",
                                 "org.freedesktop.PowerManagement.Inhibit"};
constexpr std::uint32_t gnome_idle_flag = 8;
constexpr std::uint32_t kde_screen_flag = 4;

// Nothing if this desktop has no such service.
template <typename Value, typename... Arguments>
std::optional<Value> inquire(const std::optional<Bus>& bus, const char* type, const bus::Object& object,
                             Arguments... arguments) {
  try {
    if (bus) return Bus::read<Value>(bus->call(object, arguments...), type);
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

class InputSensor {
 public:
  InputSensor() {
    try {
      bus_.emplace(Bus::Kind::session);
    } catch (const Error&) {
      return;  // The display may still tell.
    }
  }

  idle::Sighting read() {
    if (Clock::now() > next_inquiry_) {
      next_inquiry_ = Clock::now() + time_between_inquiries;
      may_be_gnome_ = true;
      screen_held_ = inquire<int>(bus_, "b", gnome_session, "IsInhibited", "u", gnome_idle_flag) == 1 ||
                     inquire<int>(bus_, "b", kde_power, "HasInhibition", "u", kde_screen_flag) == 1 ||
                     inquire<int>(bus_, "b", xfce_power, "HasInhibit") == 1;
    }
    try {
      return {.idle = idle_time(), .screen_held = screen_held_};
    } catch (const Error& error) {
      wayland_ = nullptr;
      x11_.reset();
      return {.problem = error.what(), .screen_held = screen_held_};
    }
  }

 private:
  // Under Wayland, X11 sees only the input to its own windows, so it is never asked.
  milliseconds idle_time() {
    if (may_be_gnome_) {
      if (const auto time = inquire<std::uint64_t>(bus_, "t", gnome_idleness, "GetIdletime"))
        return milliseconds(*time);
      may_be_gnome_ = false;
    }
    if (!environment_variable("WAYLAND_DISPLAY") && environment_variable("XDG_SESSION_TYPE") != "wayland")
      return x11_idle_time();
    if (!wayland_) wayland_ = watch_wayland();
    return wayland_();
  }

  milliseconds x11_idle_time() {
    if (!x11_) x11_.reset(xcb_connect(nullptr, nullptr));
    if (xcb_connection_has_error(x11_.get()) != 0) throw unavailable("the X11 display cannot be reached");
    const xcb_window_t root = xcb_setup_roots_iterator(xcb_get_setup(x11_.get())).data->root;
    const std::unique_ptr<xcb_screensaver_query_info_reply_t, decltype(&std::free)> reply(
        xcb_screensaver_query_info_reply(x11_.get(), xcb_screensaver_query_info(x11_.get(), root), nullptr),
        std::free);
    if (!reply) throw unavailable("the X11 display does not say when it was last used");
    return milliseconds(reply->ms_since_user_input);
  }

  std::optional<Bus> bus_;
  Clock::time_point next_inquiry_;
  bool may_be_gnome_ = true;
  bool screen_held_ = false;
  std::function<milliseconds()> wayland_;
  std::unique_ptr<xcb_connection_t, decltype(&xcb_disconnect)> x11_{nullptr, xcb_disconnect};
};

}  // namespace

std::string desktop_name() {
  return environment_variable("WAYLAND_DISPLAY").value_or(environment_variable("DISPLAY").value_or(""));
}

std::function<idle::Sighting()> make_input_sensor() {
  return [sensor = std::make_shared<InputSensor>()] { return sensor->read(); };
}

}  // namespace traygrid::tray
