// The desktop that the tray lives in, which each platform has its own way to.
#pragma once

#include <functional>
#include <stop_token>

#include "worker/tray/menu.hpp"

namespace traygrid::tray {

// Tells this desktop from the account's others.
std::string desktop_name();

// What it returns may block or crash, so it belongs in a probe.
std::function<idle::Sighting()> make_input_sensor();

// The icon and its menu.
class Panel {
 public:
  virtual ~Panel() = default;

  // Any thread may call.
  virtual void show(View view) = 0;
  // Serves the panel, whenever there is one, until `stop` is requested or the desktop ends. Throws
  // `unavailable` if this desktop can have no icons.
  virtual void run(const std::stop_token& stop) = 0;
};

std::unique_ptr<Panel> make_panel(std::function<void(const Item&)> clicked);

}  // namespace traygrid::tray
