// The icon is a StatusNotifierItem: an object on the session bus, which a panel draws once it is registered.

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <mutex>
#include <utility>

#include "common/os/spawn_linux.hpp"
#include "worker/tray/bus_menu_linux.hpp"
#include "worker/tray/desktop.hpp"
#include "worker/tray/icon.hpp"

namespace traygrid::tray {
namespace {

constexpr const char* path = "/StatusNotifierItem";
constexpr const char* interface = "org.kde.StatusNotifierItem";
constexpr const char* watcher = "org.kde.StatusNotifierWatcher";
constexpr const char* title = "Traygrid";
constexpr std::array icon_sides{16, 22, 32, 48};

int check(int result) { return bus::check(result, "the tray's icon"); }

void append_icons(sd_bus_message* reply, idle::State state) {
  check(sd_bus_message_open_container(reply, 'a', "(iiay)"));
  for (const int side : icon_sides) {
    const std::vector<std::uint8_t> pixels = draw_icon(state, side);
    check(sd_bus_message_open_container(reply, 'r', "iiay"));
    check(sd_bus_message_append(reply, "ii", side, side));
    check(sd_bus_message_append_array(reply, 'y', pixels.data(), pixels.size()));
    check(sd_bus_message_close_container(reply));
  }
  check(sd_bus_message_close_container(reply));
}

// Some panels read a tool tip as markup, so it holds none of a user's text.
int append_property(sd_bus_message* reply, std::string_view name, idle::State state) {
  if (name == "Category") return sd_bus_message_append(reply, "s", "SystemServices");
  if (name == "Id") return sd_bus_message_append(reply, "s", "traygrid");
  if (name == "Title") return sd_bus_message_append(reply, "s", title);
  if (name == "Status") return sd_bus_message_append(reply, "s", "Active");
  if (name == "IconName") return sd_bus_message_append(reply, "s", "");
  if (name == "ItemIsMenu") return sd_bus_message_append(reply, "b", 1);
  if (name == "Menu") return sd_bus_message_append(reply, "o", BusMenu::path);
  if (name == "ToolTip") return sd_bus_message_append(reply, "(sa(iiay)ss)", "", 0, title, tip_of(state));
  append_icons(reply, state);
  return 1;
}

int get_property(sd_bus* /*bus*/, const char* /*path*/, const char* /*interface*/, const char* name,
                 sd_bus_message* reply, void* state, sd_bus_error* error) {
  try {
    return append_property(reply, name, *static_cast<const idle::State*>(state));
  } catch (const Error& failure) {
    return sd_bus_error_set(error, SD_BUS_ERROR_FAILED, failure.what());
  }
}

// It awaits no reply: the panel may first ask us questions, and there may be no panel yet.
void register_icon(sd_bus* bus) {
  const char* name = nullptr;
  if (sd_bus_get_unique_name(bus, &name) < 0) return;
  sd_bus_call_method_async(bus, nullptr, watcher, "/StatusNotifierWatcher", watcher,
                           "RegisterStatusNotifierItem", nullptr, nullptr, "s", name);
}

int on_new_panel(sd_bus_message* signal, void* /*data*/, sd_bus_error* /*error*/) {
  register_icon(sd_bus_message_get_bus(signal));
  return 0;
}

void offer_icon(sd_bus* bus, idle::State& state) {
  static const sd_bus_vtable table[] = {SD_BUS_VTABLE_START(0),
                                        SD_BUS_PROPERTY("Category", "s", get_property, 0, 0),
                                        SD_BUS_PROPERTY("Id", "s", get_property, 0, 0),
                                        SD_BUS_PROPERTY("Title", "s", get_property, 0, 0),
                                        SD_BUS_PROPERTY("Status", "s", get_property, 0, 0),
                                        SD_BUS_PROPERTY("IconName", "s", get_property, 0, 0),
                                        SD_BUS_PROPERTY("IconPixmap", "a(iiay)", get_property, 0, 0),
                                        SD_BUS_PROPERTY("ToolTip", "(sa(iiay)ss)", get_property, 0, 0),
                                        SD_BUS_PROPERTY("ItemIsMenu", "b", get_property, 0, 0),
                                        SD_BUS_PROPERTY("Menu", "o", get_property, 0, 0),
                                        SD_BUS_SIGNAL("NewIcon", "", 0),
                                        SD_BUS_SIGNAL("NewToolTip", "", 0),
                                        SD_BUS_VTABLE_END};
  check(sd_bus_add_object_vtable(bus, nullptr, path, interface, table, &state));
  const std::string match =
      fmt::format("type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='{}'", watcher);
  check(sd_bus_add_match(bus, nullptr, match.c_str(), on_new_panel, nullptr));
  register_icon(bus);
}

class BusPanel final : public Panel {
 public:
  explicit BusPanel(std::function<void(const Item&)> clicked) : clicked_(std::move(clicked)) {}

  void show(View view) override {
    const std::scoped_lock lock(mutex_);
    next_ = std::move(view);
    ::eventfd_write(bell_.get(), 1);
  }

  void run(const std::stop_token& stop) override {
    const bus::Bus bus(bus::Bus::Kind::session);
    BusMenu menu(bus.get(), clicked_);
    offer_icon(bus.get(), shown_);
    const std::stop_callback wake(stop, [this] { ::eventfd_write(bell_.get(), 1); });
    while (!stop.stop_requested()) {
      const int served = sd_bus_process(bus.get(), nullptr);
      if (served < 0 || sd_bus_is_open(bus.get()) <= 0) return;
      if (served == 0 && wait(bus.get())) refresh(bus.get(), menu);
    }
  }

 private:
  // True if the bell has rung.
  bool wait(sd_bus* bus) const {
    std::array<pollfd, 2> watched{
        {{bell_.get(), POLLIN}, {sd_bus_get_fd(bus), static_cast<short>(sd_bus_get_events(bus))}}};
    ::poll(watched.data(), watched.size(), -1);
    eventfd_t rings = 0;
    return ::eventfd_read(bell_.get(), &rings) == 0;
  }

  void refresh(sd_bus* bus, BusMenu& menu) {
    const std::scoped_lock lock(mutex_);
    menu.show(next_.menu);
    if (std::exchange(shown_, next_.state) == next_.state) return;
    for (const char* signal : {"NewIcon", "NewToolTip"})
      check(sd_bus_emit_signal(bus, path, interface, signal, ""));
  }

  std::function<void(const Item&)> clicked_;
  Descriptor bell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  View next_;
  idle::State shown_ = idle::State::offline;
};

}  // namespace

std::unique_ptr<Panel> make_panel(std::function<void(const Item&)> clicked) {
  return std::make_unique<BusPanel>(std::move(clicked));
}

}  // namespace traygrid::tray
