// A menu on the session bus, by the protocol com.canonical.dbusmenu. The panel draws it.
#pragma once

#include <functional>

#include "worker/idle/bus_linux.hpp"
#include "worker/tray/menu.hpp"

namespace traygrid::tray {

class BusMenu {
 public:
  static constexpr const char* path = "/MenuBar";

  // It must stay where it is for as long as `bus` is served.
  BusMenu(sd_bus* bus, std::function<void(const Item&)> clicked);
  BusMenu(const BusMenu&) = delete;

  void show(Item menu);

 private:
  template <void (BusMenu::*Method)(sd_bus_message*, sd_bus_message*)>
  static int answer(sd_bus_message* call, void* self, sd_bus_error* error);
  void get_layout(sd_bus_message* call, sd_bus_message* reply);
  void get_group_properties(sd_bus_message* call, sd_bus_message* reply);
  void event(sd_bus_message* call, sd_bus_message* reply);
  void event_group(sd_bus_message* call, sd_bus_message* reply);

  void number(const Item& item);
  const Item& item_at(int id) const;
  void append_layout(sd_bus_message* reply, const Item& item, int depth) const;

  sd_bus* bus_;
  std::function<void(const Item&)> clicked_;
  Item menu_;
  std::vector<const Item*> items_;  // By id.
  std::string appearance_;
  std::uint32_t revision_ = 0;
};

}  // namespace traygrid::tray
