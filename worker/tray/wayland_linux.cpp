#include "worker/tray/wayland_linux.hpp"

#include <ext-idle-notify.h>
#include <ext-idle-notify.inc>
#include <wayland-client.h>

#include <memory>
#include <optional>
#include <string_view>

#include "common/base/error.hpp"

namespace traygrid::tray {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds stillness{1000};

template <typename Proxy>
void bind_first(Proxy*& proxy, wl_registry* registry, std::uint32_t name, std::string_view offered,
                const wl_interface& wanted) {
  if (proxy == nullptr && offered == wanted.name)
    proxy = static_cast<Proxy*>(wl_registry_bind(registry, name, &wanted, 1));
}

struct State {
  std::unique_ptr<wl_display, decltype(&wl_display_disconnect)> display{wl_display_connect(nullptr),
                                                                        wl_display_disconnect};
  wl_registry* registry = nullptr;
  wl_seat* seat = nullptr;
  ext_idle_notifier_v1* notifier = nullptr;
  ext_idle_notification_v1* notification = nullptr;
  std::optional<Clock::time_point> last_input;  // Nothing while input goes on.

  ~State() {
    for (void* proxy : std::initializer_list<void*>{notification, notifier, seat, registry}) {
      if (proxy != nullptr) wl_proxy_destroy(static_cast<wl_proxy*>(proxy));
    }
  }

  static void on_global(void* data, wl_registry* registry, std::uint32_t name, const char* interface,
                        std::uint32_t /*version*/) {
    bind_first(static_cast<State*>(data)->seat, registry, name, interface, wl_seat_interface);
    bind_first(static_cast<State*>(data)->notifier, registry, name, interface,
               ext_idle_notifier_v1_interface);
  }
  static void on_idled(void* data, ext_idle_notification_v1* /*notification*/) {
    static_cast<State*>(data)->last_input = Clock::now() - stillness;
  }
  static void on_resumed(void* data, ext_idle_notification_v1* /*notification*/) {
    static_cast<State*>(data)->last_input.reset();
  }

  void catch_up() const {
    if (wl_display_roundtrip(display.get()) < 0) throw unavailable("the Wayland compositor has gone");
  }
};

}  // namespace

std::function<std::chrono::milliseconds()> watch_wayland() {
  static constexpr wl_registry_listener globals{State::on_global, [](void*, wl_registry*, std::uint32_t) {}};
  static constexpr ext_idle_notification_v1_listener changes{State::on_idled, State::on_resumed};
  const auto state = std::make_shared<State>();
  if (!state->display) throw unavailable("the Wayland compositor cannot be reached");
  state->registry = wl_display_get_registry(state->display.get());
  wl_registry_add_listener(state->registry, &globals, state.get());
  state->catch_up();
  if (state->seat == nullptr || state->notifier == nullptr)
    throw unavailable("the Wayland compositor lacks ext-idle-notify");
  state->notification =
      ext_idle_notifier_v1_get_idle_notification(state->notifier, stillness.count(), state->seat);
  ext_idle_notification_v1_add_listener(state->notification, &changes, state.get());
  return [state] {
    state->catch_up();
    const auto now = Clock::now();
    return std::chrono::floor<std::chrono::milliseconds>(now - state->last_input.value_or(now));
  };
}

}  // namespace traygrid::tray
