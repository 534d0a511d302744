#include "worker/tray/bus_menu_linux.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/base/text.hpp"

namespace traygrid::tray {
namespace {

constexpr const char* interface = "com.canonical.dbusmenu";
constexpr std::uint32_t protocol_version = 3;

int check(int result) { return bus::check(result, "the menu"); }

// One underscore would mark a shortcut.
void append_properties(sd_bus_message* reply, const Item& item) {
  const auto text = [&](const char* name, const std::string& value) {
    check(sd_bus_message_append(reply, "{sv}", name, "s", value.c_str()));
  };
  const auto truth = [&](const char* name, bool value) {
    check(sd_bus_message_append(reply, "{sv}", name, "b", static_cast<int>(value)));
  };
  check(sd_bus_message_open_container(reply, 'a', "{sv}"));
  if (item.label.empty() && item.items.empty()) text("type", "separator");
  text("label", replace_all(item.label, "_", "__"));
  truth("enabled", item.is_enabled());
  truth("visible", item.visible);
  if (!item.items.empty()) text("children-display", "submenu");
  if (item.chosen) {
    text("toggle-type", "radio");
    check(sd_bus_message_append(reply, "{sv}", "toggle-state", "i", static_cast<int>(*item.chosen)));
  }
  check(sd_bus_message_close_container(reply));
}

int get_version(sd_bus* /*bus*/, const char* /*path*/, const char* /*interface*/, const char* /*name*/,
                sd_bus_message* reply, void* /*self*/, sd_bus_error* /*error*/) {
  return sd_bus_message_append(reply, "u", protocol_version);
}

// The menu is always up to date.
int about_to_show(sd_bus_message* call, void* /*self*/, sd_bus_error* /*error*/) {
  return sd_bus_reply_method_return(call, "b", 0);
}

int about_to_show_group(sd_bus_message* call, void* /*self*/, sd_bus_error* /*error*/) {
  return sd_bus_reply_method_return(call, "aiai", 0, 0);
}

}  // namespace

BusMenu::BusMenu(sd_bus* bus, std::function<void(const Item&)> clicked)
    : bus_(bus), clicked_(std::move(clicked)) {
  constexpr auto anyone = SD_BUS_VTABLE_UNPRIVILEGED;
  static const sd_bus_vtable table[] = {
      SD_BUS_VTABLE_START(0),
      SD_BUS_PROPERTY("Version", "u", get_version, 0, SD_BUS_VTABLE_PROPERTY_CONST),
      SD_BUS_METHOD("GetLayout", "iias", "u(ia{sv}av)", answer<&BusMenu::get_layout>, anyone),
      SD_BUS_METHOD("GetGroupProperties", "aias", "a(ia{sv})", answer<&BusMenu::get_group_properties>,
                    anyone),
      SD_BUS_METHOD("Event", "isvu", "", answer<&BusMenu::event>, anyone),
      SD_BUS_METHOD("EventGroup", "a(isvu)", "ai", answer<&BusMenu::event_group>, anyone),
      SD_BUS_METHOD("AboutToShow", "i", "b", about_to_show, anyone),
      SD_BUS_METHOD("AboutToShowGroup", "ai", "aiai", about_to_show_group, anyone),
      SD_BUS_SIGNAL("LayoutUpdated", "ui", 0),
      SD_BUS_VTABLE_END};
  number(menu_);
  check(sd_bus_add_object_vtable(bus_, nullptr, path, interface, table, this));
}

void BusMenu::show(Item menu) {
  menu_ = std::move(menu);
  items_.clear();
  const std::string before = std::exchange(appearance_, {});
  number(menu_);
  if (appearance_ != before)
    check(sd_bus_emit_signal(bus_, path, interface, "LayoutUpdated", "ui", ++revision_, 0));
}

template <void (BusMenu::*Method)(sd_bus_message*, sd_bus_message*)>
int BusMenu::answer(sd_bus_message* call, void* self, sd_bus_error* error) {
  try {
    sd_bus_message* raw = nullptr;
    check(sd_bus_message_new_method_return(call, &raw));
    const bus::Message reply(raw);
    (static_cast<BusMenu*>(self)->*Method)(call, raw);
    if (sd_bus_message_get_expect_reply(call) > 0) check(sd_bus_send(nullptr, raw, nullptr));
    return 1;
  } catch (const Error& failure) {
    return sd_bus_error_set(error, SD_BUS_ERROR_INVALID_ARGS, failure.what());
  }
}

void BusMenu::get_layout(sd_bus_message* call, sd_bus_message* reply) {
  int id = 0;
  int depth = 0;
  check(sd_bus_message_read(call, "ii", &id, &depth));
  check(sd_bus_message_append(reply, "u", revision_));
  append_layout(reply, item_at(id), depth);
}

// No ids at all stand for every item.
void BusMenu::get_group_properties(sd_bus_message* call, sd_bus_message* reply) {
  std::vector<int> ids;
  check(sd_bus_message_enter_container(call, 'a', "i"));
  for (int id = 0; check(sd_bus_message_read(call, "i", &id)) > 0;) ids.push_back(id);
  if (ids.empty()) {
    ids.resize(items_.size());
    std::iota(ids.begin(), ids.end(), 0);
  }
  check(sd_bus_message_open_container(reply, 'a', "(ia{sv})"));
  for (const int id : ids) {
    check(sd_bus_message_open_container(reply, 'r', "ia{sv}"));
    check(sd_bus_message_append(reply, "i", id));
    append_properties(reply, item_at(id));
    check(sd_bus_message_close_container(reply));
  }
  check(sd_bus_message_close_container(reply));
}

void BusMenu::event(sd_bus_message* call, sd_bus_message* /*reply*/) {
  int id = 0;
  const char* kind = nullptr;
  check(sd_bus_message_read(call, "is", &id, &kind));
  check(sd_bus_message_skip(call, "vu"));
  if (std::string_view(kind) == "clicked") clicked_(item_at(id));
}

void BusMenu::event_group(sd_bus_message* call, sd_bus_message* reply) {
  check(sd_bus_message_enter_container(call, 'a', "(isvu)"));
  while (check(sd_bus_message_enter_container(call, 'r', "isvu")) > 0) {
    event(call, reply);
    check(sd_bus_message_exit_container(call));
  }
  check(sd_bus_message_append(reply, "ai", 0));
}

void BusMenu::number(const Item& item) {
  items_.push_back(&item);
  appearance_ +=
      fmt::format("{} {} {} {}\n", item.label, item.visible, item.is_enabled(), item.chosen == true);
  for (const Item& each : item.items) number(each);
}

const Item& BusMenu::item_at(int id) const {
  if (id < 0 || id >= std::ssize(items_)) throw not_found("the menu has no item {}", id);
  return *items_[id];
}

// A depth below zero has no end.
void BusMenu::append_layout(sd_bus_message* reply, const Item& item, int depth) const {
  check(sd_bus_message_open_container(reply, 'r', "ia{sv}av"));
  check(
      sd_bus_message_append(reply, "i", static_cast<int>(std::ranges::find(items_, &item) - items_.begin())));
  append_properties(reply, item);
  check(sd_bus_message_open_container(reply, 'a', "v"));
  for (const Item& each : item.items) {
    if (depth == 0) break;
    check(sd_bus_message_open_container(reply, 'v', "(ia{sv}av)"));
    append_layout(reply, each, std::max(depth, 0) - 1);
    check(sd_bus_message_close_container(reply));
  }
  check(sd_bus_message_close_container(reply));
  check(sd_bus_message_close_container(reply));
}

}  // namespace traygrid::tray
